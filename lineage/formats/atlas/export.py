"""An export zip: its types, its living entities, their lineage and their own classifications."""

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
    flows_of,
    free_name,
    holder_of,
    parents_first,
    tie_up,
)
from lineage.formats.atlas.type_system import Tie, TypeSystem
from lineage.formats.atlas.values import as_properties
from lineage.formats.base import ReadContext
from lineage.formats.documents import read_document
from lineage.formats.files import InputFile
from lineage.formats.resolver import EntityNode, EntityResolver
from lineage.formats.tree_batch import TreeBatchBuilder


def read_export(files: Sequence[InputFile], reading: ReadContext) -> Batch:
    given = [
        read_document(file, Definitions, reading) for file in files if file.base_name == TYPES_FILE
    ]
    reading.definitions.extend(definitions.as_json() for definitions in given)
    types = TypeSystem(definition for definitions in given for definition in definitions.all())
    items = _read_items(files, types, reading)
    places, taken = EntityResolver(), set[EntityNode]()
    batch = TreeBatchBuilder(places)
    for item in parents_first(items):
        holder = holder_of(item, role := types.role(item.type), places)
        name = free_name(item, holder, places, taken.__contains__)
        taken.add(place := places.child(holder, name, item.type, role, exact=True))
        item.place = place
        _declare(item, place, types, batch)
    for item in items:
        ends = {
            tie: [other.place for other in item.tied(types, tie) or [] if other.place]
            for tie in Tie
        }
        if item.place:
            flows = flows_of(item.place, ends[Tie.INPUT], ends[Tie.OUTPUT])
            for start, end, via in [
                *flows,
                *((item.place, end, None) for end in ends[Tie.DOWNSTREAM]),
            ]:
                batch.edge(start, end, properties=item.edge_properties, via=via)
    return batch.builder.build()


def _read_items(files: Sequence[InputFile], types: TypeSystem, reading: ReadContext) -> list[Item]:
    by_guid: dict[str, Item] = {}
    file_of, deleted = {}, 0
    for file in (
        f for f in files if f.name.endswith(".json") and not f.base_name.startswith("atlas-")
    ):
        try:
            documents = read_document(file, Entities, reading).all()
        except BadInputError as error:
            reading.problems.extend(error.problems)
            continue
        for document in (d for d in documents if d.status != "DELETED" and d.guid not in by_guid):
            by_guid[document.guid] = Item(document.type_name, document.qualified_name, document)
            file_of[document.guid] = file.name
        deleted += any(document.status == "DELETED" for document in documents[:1])
    by_name = {
        (item.type, item.qualified_name): item for item in by_guid.values() if item.qualified_name
    }

    def find(reference: Reference) -> Item | None:
        return by_guid.get(reference.guid) or by_name.get(
            (reference.type_name, reference.unique_name)
        )

    for guid, item in by_guid.items():
        try:
            tie_up(item, types, find)
        except HeadwaterError as error:
            reading.problems.append(Problem(file_of[guid], None, str(error)))
    if deleted:
        reading.warnings.append(f"Left out {pluralise(deleted, 'entity')} that Atlas had deleted.")
    return list(by_guid.values())


def _declare(item: Item, place: EntityNode, types: TypeSystem, batch: TreeBatchBuilder) -> None:
    assert item.document  # noqa: S101 - an export's items all have one
    values = item.values(types)
    if values.get("name") == place.name:
        del values["name"]
    batch.declare_along(
        place, as_properties(values, types.attributes(item.type)) | {LABELS: item.document.labels}
    )
    row, guid = batch.row(place), item.document.guid
    keys = ((GUID_SCHEME, guid), (NAME_SCHEME, item.qualified_name))
    batch.builder.ids += (IdRow(row, scheme, key) for scheme, key in keys if key)
    for given in item.document.classifications:
        if given.entity_guid in ("", guid):  # the others are inherited, and will be again
            attributes = {
                name: value for name, value in given.attributes.items() if value is not None
            }
            batch.builder.tags.append(
                TagRow(row, given.type_name, "", given.propagate is not False, attributes)
            )
