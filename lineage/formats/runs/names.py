"""Finds where in the entity tree a pipeline's namespace and name belong."""

import re

from catalog import limits
from catalog.vocabulary import Role
from lineage.formats.resolver import EntityNode, EntityResolver
from lineage.formats.runs.observations import DatasetRef, ObservedDataset

_FILE_SYSTEMS = re.compile(r"(file|s3[an]?|gs|hdfs|abfss?|wasbs?|dbfs|s?ftp)\b", re.I)
_QUEUES = re.compile(r"(kafka|pubsub|pulsar|kinesis)\b", re.I)
_TABLES_IN_FILES = re.compile(r"(hive|iceberg|delta|unitycatalog|arn:aws:glue|bigquery)\b", re.I)


def is_storage(ref: DatasetRef) -> bool:
    """Whether an engine reads the dataset's data by itself, and so through no query."""
    return any(kind.match(ref.namespace) for kind in (_FILE_SYSTEMS, _QUEUES, _TABLES_IN_FILES))


def is_database(ref: DatasetRef) -> bool:
    """Whether the dataset's namespace is the address of a server that answers queries."""
    return ":" in ref.namespace and not is_storage(ref)


def name_in_sql(dataset: ObservedDataset) -> str:
    """The first of the dataset's names that is not the path of its files."""
    names = [ref.name for ref in (dataset.ref, *dataset.other_names)]
    return next((name for name in names if "/" not in name), dataset.ref.name)


def node_of(resolver: EntityResolver, ref: DatasetRef) -> EntityNode:
    """The node that a reference means, made if it is new.

    A job, a file or a topic must match in letter case. A table need not, nor must any dataset
    whose namespace is an alias.
    """
    parent = resolver.provider(ref.namespace)
    if ref.is_job:
        return resolver.child(parent, ref.name, "Job", Role.PROCESS, exact=True)

    *containers, (name, type_name) = _levels(ref)
    is_alias = parent.parent is not resolver.root
    exact = type_name != "Table" and not is_alias
    if is_alias and containers and _repeats_name_of(resolver, parent, containers[0][0]):
        containers = containers[1:]
    for container, container_type in containers:
        parent = resolver.child(parent, container, container_type, Role.CONTAINER, exact=exact)
    dataset = resolver.child(parent, name, type_name, Role.DATASET, exact=exact)
    return field_of(resolver, dataset, ref.field) if ref.field else dataset


def field_of(resolver: EntityResolver, dataset: EntityNode, name: str) -> EntityNode:
    """The dataset's field, made if it is new. `a.b` is nested only if none has that very name."""
    return (
        resolver.find(dataset, name, Role.FIELD)
        or _nested_field(resolver, dataset, name)
        or resolver.column(dataset, name)
    )


def _nested_field(resolver: EntityResolver, dataset: EntityNode, name: str) -> EntityNode | None:
    node = dataset
    for part in name.split("."):
        child = resolver.find(node, part, Role.FIELD)
        if child is None:
            return None
        node = child
    return node


def _repeats_name_of(resolver: EntityResolver, target: EntityNode, name: str) -> bool:
    """Whether the name means an alias's target itself, as `prod` in prod.sales.orders may."""
    is_same = name.casefold() == target.name.casefold()
    return is_same and not resolver.find(target, name, Role.CONTAINER)


def _levels(ref: DatasetRef) -> list[tuple[str, str]]:
    """The name and type of each level. A name that does not split cleanly stays whole."""
    if _QUEUES.match(ref.namespace):
        return [(ref.name, "Topic")]
    is_path = bool("/" in ref.name or _FILE_SYSTEMS.match(ref.namespace))
    parts = ref.name.strip("/").split("/") if is_path else ref.name.split(".")
    if len(parts) >= limits.TREE_DEPTH // 2 or not all(map(str.strip, parts)):
        parts = [ref.name]
    if is_path:
        folders = [(part, "Folder") for part in parts[:-1]]
        return [*folders, (parts[-1], "File")]
    databases = [(part, "Database") for part in parts[:-2]]
    schemas = [(part, "Schema") for part in parts[-2:-1]]
    return [*databases, *schemas, (parts[-1], "Table")]
