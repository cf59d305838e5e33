"""Reads an export zip: its types, its living entities, their lineage and their classifications."""

from collections.abc import Sequence

from catalog.batch import Batch, IdRow, TagRow
from catalog.errors import BadInputError, HeadwaterError, Problem
from catalog.words import pluralise
from lineage.formats.atlas import TYPES_FILE
from lineage.formats.atlas.documents import Definitions, Entities, Reference
from lineage.formats.atlas.items import (
    GUID_SCHEME,
    LABELS,
    NAME_SCHEME,
    Item,
    as_properties,
    free_name,
    parent_node_of,
    parents_first,
    process_edges,
    resolve_references,
)
from lineage.formats.atlas.type_system import RelationshipKind, TypeSystem
from lineage.formats.base import ReadContext
from lineage.formats.documents import read_document
from lineage.formats.files import InputFile
from lineage.formats.resolver import EntityNode, EntityResolver
from lineage.formats.tree_batch import TreeBatchBuilder


def read_export(files: Sequence[InputFile], context: ReadContext) -> Batch:
    types = _read_types(files, context)
    items = _read_items(files, types, context)
    resolver = EntityResolver()
    batch = TreeBatchBuilder(resolver)
    taken: set[EntityNode] = set()
    for item in parents_first(items):
        role = types.role(item.type)
        parent = parent_node_of(item, role, resolver)
        name = free_name(item, parent, resolver, taken.__contains__)
        item.node = resolver.child(parent, name, item.type, role, exact=True)
        taken.add(item.node)
        _declare(item, item.node, types, batch)
    for item in items:
        if item.node:
            _add_edges(item, item.node, types, batch)
    return batch.builder.build()


def _read_types(files: Sequence[InputFile], context: ReadContext) -> TypeSystem:
    """Read the export's type definitions, and pass them on to be stored before the batch."""
    documents = [
        read_document(file, Definitions, context) for file in files if file.base_name == TYPES_FILE
    ]
    context.definitions.extend(document.dump() for document in documents)
    return TypeSystem(definition for document in documents for definition in document.all())


def _read_items(files: Sequence[InputFile], types: TypeSystem, context: ReadContext) -> list[Item]:
    """Read the entities that are not deleted, and link them to each other."""
    by_guid: dict[str, Item] = {}
    file_names: dict[str, str] = {}
    deleted = 0
    for file in files:
        if not file.name.endswith(".json") or file.base_name.startswith("atlas-"):
            continue
        try:
            documents = read_document(file, Entities, context).all()
        except BadInputError as error:
            context.problems.extend(error.problems)
            continue
        for document in documents:
            if document.status != "DELETED" and document.guid not in by_guid:
                by_guid[document.guid] = Item(document.type_name, document.qualified_name, document)
                file_names[document.guid] = file.name
        if documents and documents[0].status == "DELETED":
            deleted += 1
    by_name = {
        (item.type, item.qualified_name): item for item in by_guid.values() if item.qualified_name
    }

    def find(reference: Reference) -> Item | None:
        name = (reference.type_name, reference.unique_name)
        return by_guid.get(reference.guid) or by_name.get(name)

    for guid, item in by_guid.items():
        try:
            resolve_references(item, types, find)
        except HeadwaterError as error:
            context.problems.append(Problem(file_names[guid], None, str(error)))
    if deleted:
        context.warnings.append(f"Left out {pluralise(deleted, 'entity')} that Atlas had deleted.")
    return list(by_guid.values())


def _declare(item: Item, node: EntityNode, types: TypeSystem, batch: TreeBatchBuilder) -> None:
    """Declare an item's entity, with its properties, its ids and its own classifications."""
    document = item.document
    assert document  # noqa: S101 - an export's items all have one
    values = item.values(types)
    if values.get("name") == node.name:
        del values["name"]
    properties = as_properties(values, types.attributes(item.type))
    batch.declare_with_ancestors(node, properties | {LABELS: document.labels})

    row = batch.row(node)
    for scheme, key in ((GUID_SCHEME, document.guid), (NAME_SCHEME, item.qualified_name)):
        if key:
            batch.builder.ids.append(IdRow(row, scheme, key))
    for classification in document.classifications:
        if classification.entity_guid not in ("", document.guid):
            continue  # it is inherited, and will be again
        attributes = {
            name: value for name, value in classification.attributes.items() if value is not None
        }
        propagates = classification.propagate is not False
        batch.builder.tags.append(TagRow(row, classification.type_name, "", propagates, attributes))


def _add_edges(item: Item, node: EntityNode, types: TypeSystem, batch: TreeBatchBuilder) -> None:
    def related(kind: RelationshipKind) -> list[EntityNode]:
        return [other.node for other in item.related(types, kind) or [] if other.node]

    inputs = related(RelationshipKind.INPUT)
    outputs = related(RelationshipKind.OUTPUT)
    for start, end, via in process_edges(node, inputs, outputs):
        batch.edge(start, end, properties=item.edge_properties, via=via)
    for end in related(RelationshipKind.DOWNSTREAM):
        batch.edge(node, end, properties=item.edge_properties)
