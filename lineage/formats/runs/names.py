"""Where in the tree a namespace and a name belong."""

import re

from catalog import limits
from catalog.vocabulary import Role
from lineage.formats.resolver import EntityNode, EntityResolver
from lineage.formats.runs.observations import DatasetRef

_FILE_SYSTEMS = re.compile(r"(file|s3[an]?|gs|hdfs|abfss?|wasbs?|dbfs|s?ftp)\b", re.I)
_QUEUES = re.compile(r"(kafka|pubsub|pulsar|kinesis)\b", re.I)


def _levels(spot: DatasetRef) -> list[tuple[str, str]]:
    """The name and type of each level. A name that does not split cleanly stays whole."""
    if _QUEUES.match(spot.namespace):
        return [(spot.name, "Topic")]
    is_path = bool("/" in spot.name or _FILE_SYSTEMS.match(spot.namespace))
    parts = spot.name.strip("/").split("/") if is_path else spot.name.split(".")
    if len(parts) >= limits.TREE_DEPTH // 2 or not all(map(str.strip, parts)):
        parts = [spot.name]
    if is_path:
        return [*((part, "Folder") for part in parts[:-1]), (parts[-1], "File")]
    types = [*["Database"] * len(parts), "Schema", "Table"][-len(parts) :]
    return list(zip(parts, types, strict=True))


def node_of(places: EntityResolver, spot: DatasetRef) -> EntityNode:
    """It is made if it is new. Only a path or a topic must match in letter case."""
    place = places.provider(spot.namespace)
    if spot.is_job:
        return places.child(place, spot.name, "Job", Role.PROCESS, exact=True)
    *above, (name, type_name) = _levels(spot)
    is_aliased, is_exact = place.parent is not places.root, type_name != "Table"
    if is_aliased and above and above[0][0].casefold() == place.name.casefold():
        above = above if places.find(place, above[0][0], Role.CONTAINER) else above[1:]
    for part, kind in above:
        place = places.child(place, part, kind, Role.CONTAINER, exact=is_exact and not is_aliased)
    dataset = places.child(place, name, type_name, Role.DATASET, exact=is_exact and not is_aliased)
    return field_of(places, dataset, spot.field) if spot.field else dataset


def field_of(places: EntityResolver, dataset: EntityNode, name: str) -> EntityNode:
    """`address.city` is a nested field only if no field has that very name."""
    nested: EntityNode | None = dataset
    for part in name.split("."):
        nested = nested and places.find(nested, part, Role.FIELD)
    return places.find(dataset, name, Role.FIELD) or nested or places.column(dataset, name)
