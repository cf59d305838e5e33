"""Finds where in the entity tree a pipeline's namespace and name belong."""

from catalog.vocabulary import Role
from lineage.formats.resolver import EntityNode, EntityResolver
from lineage.formats.runs.naming import Level, earlier_levels_of, levels_of, spellings_of
from lineage.formats.runs.observations import DatasetRef


def node_of(resolver: EntityResolver, ref: DatasetRef) -> EntityNode:
    """The node that a reference means, made if it is new.

    A job, a file or a topic must match in letter case. A table need not, nor must any dataset
    whose namespace is an alias.
    """
    if ref.is_job:
        parent = resolver.provider(ref.namespace)
        return resolver.child(parent, ref.name, "Job", Role.PROCESS, exact=True)
    dataset = _dataset_at(resolver, _store_of(resolver, ref), levels_of(ref.without_field()))
    return field_of(resolver, dataset, ref.field) if ref.field else dataset


def parent_of(resolver: EntityResolver, ref: DatasetRef) -> EntityNode:
    """The container in which a dataset's name lies, wherever a merge has put the dataset."""
    return _container_at(resolver, _store_of(resolver, ref), levels_of(ref))


def earlier_node_of(resolver: EntityResolver, ref: DatasetRef) -> EntityNode | None:
    """The stored dataset that version 0.1.0 made of this name, if that put it elsewhere."""
    if ref.is_job:
        return None
    levels = earlier_levels_of(ref)
    if levels == levels_of(ref) and ref.namespace == spellings_of(ref.namespace)[0]:
        return None
    store = resolver.find(resolver.root, ref.namespace, Role.CONTAINER)
    node = _dataset_at(resolver, store, levels) if store and store.id else None
    return node if node and node.id and node is not node_of(resolver, ref) else None


def entity_of(resolver: EntityResolver, ref: DatasetRef) -> int:
    """The id of the stored entity that a reference means, or 0."""
    if entity := node_of(resolver, ref).id:
        return entity
    earlier = earlier_node_of(resolver, ref.without_field())
    if earlier is None:
        return 0
    return field_of(resolver, earlier, ref.field).id if ref.field else earlier.id


def _store_of(resolver: EntityResolver, ref: DatasetRef) -> EntityNode:
    """What the namespace means. An alias or a scan of any of its spellings counts for them all."""
    spellings = spellings_of(ref.namespace)
    known = {
        spelling: node
        for spelling in (ref.namespace, *spellings)
        if (node := resolver.find(resolver.root, spelling, Role.CONTAINER))
    }
    for spelling, node in known.items():
        is_alias = node.parent is not resolver.root or node.name.casefold() != spelling.casefold()
        if is_alias or node.is_declared:
            return node
    stored = (known[spelling] for spelling in spellings if spelling in known)
    return next(stored, None) or resolver.provider(spellings[0])


def _dataset_at(
    resolver: EntityResolver, store: EntityNode, levels: tuple[Level, ...]
) -> EntityNode:
    parent = _container_at(resolver, store, levels)
    exact = _is_exact(resolver, store, levels)
    return resolver.child(parent, *levels[-1], Role.DATASET, exact=exact)


def _container_at(
    resolver: EntityResolver, store: EntityNode, levels: tuple[Level, ...]
) -> EntityNode:
    containers = levels[:-1]
    is_inner = store.parent is not resolver.root
    if is_inner and containers and _repeats_name_of(resolver, store, containers[0].name):
        containers = containers[1:]
    exact = _is_exact(resolver, store, levels)
    parent = store
    for level in containers:
        parent = resolver.child(parent, *level, Role.CONTAINER, exact=exact)
    return parent


def _is_exact(resolver: EntityResolver, store: EntityNode, levels: tuple[Level, ...]) -> bool:
    return levels[-1].type != "Table" and store.parent is resolver.root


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
