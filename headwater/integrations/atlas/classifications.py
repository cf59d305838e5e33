"""Classifications, which are tags."""

from collections import defaultdict
from datetime import date, datetime

import numpy as np

from catalog.arrays import Ints, ints, mask_of
from catalog.database.bulk import among
from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, quoted
from catalog.models import Assignment, Tag
from catalog.models.history import OPEN, valid_at
from catalog.read.tags import TagTree
from catalog.types.attributes import as_text
from catalog.vocabulary import EdgeKind, Role
from catalog.write.tags import AssignmentOptions, assign, unassign
from headwater.integrations.atlas.calls import AtlasError, Call, unsupported
from headwater.integrations.atlas.identifiers import entity_in_route, guids_of
from lineage.formats.atlas.documents import AtlasDocument, Classification, Json
from lineage.imports.attribute_values import client_value, stored_text
from lineage.tags.entity_tags import EntityTags, entity_tags_of
from lineage.tags.origins import origins_of

_TIME = "%Y/%m/%d %H:%M:%S"


def _tag(name: str) -> Tag:
    if tag := TagTree.load().find(name):
        return tag
    raise AtlasError("404-00-008", f"Given classification {name} was invalid")


def reading_processes(tagging: EntityTags, datasets: Ints) -> tuple[Ints, Ints]:
    """Atlas shows a table's classifications on the processes that read it. Pairs of the two."""
    state, edges = tagging.reader.state, tagging.reader.state.rows.edges
    is_wanted = mask_of(datasets[state.role[datasets] == Role.DATASET], len(state.alive))
    edges = edges[state.edge_is_live & (edges.kind == EdgeKind.DIRECT) & is_wanted[edges.start]]
    processes = np.where(edges.via != 0, edges.via, edges.end)
    is_process = state.role[processes] == Role.PROCESS
    return edges.start[is_process], processes[is_process]


def held_by(call: Call, entities: list[int]) -> dict[int, list[tuple[int, int]]]:
    """The tag and the origin of each classification, own ones first."""
    tagging, state = entity_tags_of(call.reader), call.reader.state
    carriers = {entity: [entity] for entity in entities}
    if (state.role[entities] == Role.PROCESS).any():
        for dataset, process in zip(
            *reading_processes(tagging, np.flatnonzero(state.alive)), strict=True
        ):
            carriers.get(int(process), []).append(int(dataset))
    asked = np.unique(ints([carrier for own in carriers.values() for carrier in own]))
    found: dict[int, list[tuple[int, int]]] = defaultdict(list)
    own = Assignment.objects.filter(
        valid_at(call.reader.revision), entity__in=among(ints(entities))
    )
    for entity, tag in own.order_by("id").values_list("entity", "tag"):
        found[entity].append((tag, entity))
    for tag in tagging.spreads.in_use:
        holders = np.intersect1d(
            asked, np.append(tagging.spreads.origins(tag), tagging.spreads.of_tag[tag].inherited)
        )
        origins, flowing = (
            origins_of(tagging, [tag], holders) if len(holders) else {},
            set(tagging.spreads.origins(tag).tolist()),
        )
        for entity, own_carriers in carriers.items():
            found[entity] += [
                (tag, o) for c in own_carriers for o in origins.get(c, []) if o in flowing
            ]
    return {entity: list(dict.fromkeys(found[entity])) for entity in entities}


def describe_held(call: Call, pairs: list[tuple[int, int]]) -> dict[tuple[int, int], Json]:
    """An origin that the caller may not see has no guid, and no attributes."""
    reader, tags = call.reader, TagTree.load(call.reader.revision)
    origins = ints([origin for _, origin in pairs])
    stored = Assignment.objects.filter(valid_at(reader.revision), entity__in=among(origins))
    guids, found = guids_of(origins.tolist()), {}
    for row in (row for row in stored if (row.tag_id, row.entity_id) in pairs):
        tag, is_visible = tags.get(row.tag_id), reader.visible[row.entity_id]
        known = (
            {definition.name: definition for definition in tags.attributes_of(tag)}
            if row.attributes
            else {}
        )
        values = {
            n: client_value(known[n], [as_text(v)]) if n in known else v
            for n, v in row.attributes.items()
        }
        bounds = {
            "startTime": (row.valid_from, "00:00:00"),
            "endTime": (row.valid_until, "23:59:59"),
        }
        period = {name: f"{day:%Y/%m/%d} {time}" for name, (day, time) in bounds.items() if day}
        found[tag.pk, row.entity_id] = {
            "typeName": tag.name,
            "attributes": values if is_visible else {},
            "entityGuid": guids[row.entity_id] if is_visible else "hidden",
            "entityStatus": "ACTIVE",
            "propagate": row.propagates,
            "removePropagationsOnEntityDelete": True,
            "validityPeriods": [period | {"timeZone": "UTC"}] if period else [],
        }
    return found


def classifications_of(call: Call, entities: list[int]) -> dict[int, list[Json]]:
    held = held_by(call, entities)
    described = describe_held(call, list({pair for pairs in held.values() for pair in pairs}))
    return {
        entity: [described[pair] for pair in pairs if pair in described]
        for entity, pairs in held.items()
    }


def _day(text: str) -> date | None:
    try:
        return datetime.strptime(text, _TIME).date() if text else None
    except ValueError:
        raise HeadwaterError(f"{quoted(text)} is no time like 2030/12/31 23:59:59.") from None


def _terms(given: Classification, tag: Tag, old: Assignment | None) -> AssignmentOptions:
    if len(given.validity_periods) > 1:
        raise unsupported("More than one validity period")
    kinds = {definition.name: definition.kind for definition in TagTree.load().attributes_of(tag)}
    values = {
        n: v if v is None else stored_text(v, kinds.get(n, "")) for n, v in given.attributes.items()
    }
    start, end = (old.valid_from, old.valid_until) if old else (None, None)
    for period in given.validity_periods:
        start, end = _day(period.start_time), _day(period.end_time)
    propagates = (old.propagates if old else True) if given.propagate is None else given.propagate
    kept = {name: value for name, value in old.attributes.items() if name in kinds} if old else {}
    return AssignmentOptions(propagates, False, start, end, kept | values)


def classify(call: Call, entities: list[int], given: list[Classification], mode: str) -> None:
    """`mode` is add, edit, or set for either."""
    with write_lock(wait=False):
        for each in given:
            tag = _tag(each.type_name)
            old = Assignment.objects.filter(OPEN, tag=tag, entity__in=among(ints(entities))).first()
            if old and mode == "add":
                raise AtlasError(
                    "400-00-01A", f"The entity is already associated with classification {tag}."
                )
            if not old and mode == "edit":
                raise AtlasError(
                    "400-00-06D", f"{tag} is not on the entity itself. Edit it at its origin."
                )
            assign(
                call.reader,
                entities,
                tag,
                _terms(each, tag, old if mode == "edit" else None),
                call.editor,
            )


def list_all(call: Call, guid: str) -> Json:
    found = classifications_of(call, [entity := entity_in_route(call, guid)])[entity]
    return {
        "list": found,
        "startIndex": 0,
        "pageSize": len(found),
        "totalCount": len(found),
        "sortType": "NONE",
    }


def get_one(call: Call, guid: str, name: str) -> Json:
    if found := [
        each
        for each in list_all(call, guid)["list"]
        if each["typeName"].casefold() == name.casefold()
    ]:
        return dict(found[0])
    raise AtlasError("404-00-008", f"The entity is not classified as {quoted(name)}.")


def change(call: Call, guid: str = "", type_name: str = "") -> None:
    mode = "add" if call.request.method == "POST" else "edit"
    classify(call, [entity_in_route(call, guid, type_name)], call.body(list[Classification]), mode)


class Bulk(AtlasDocument):
    classification: Classification
    entity_guids: list[str]


def add_to_many(call: Call) -> None:
    given = call.body(Bulk)
    classify(
        call,
        [entity_in_route(call, guid) for guid in given.entity_guids if guid],
        [given.classification],
        "add",
    )


def remove(call: Call, name: str, guid: str = "", type_name: str = "") -> None:
    entity, tag = entity_in_route(call, guid, type_name), _tag(name)
    if not Assignment.objects.filter(OPEN, tag=tag, entity=entity).exists():
        raise AtlasError(
            "400-00-06D", f"{tag} is not on the entity itself. Remove it at its origin."
        )
    unassign(call.reader, [entity], tag, call.editor)
