"""The routes for classifications, which are Headwater's tags."""

from collections.abc import Collection, Sequence
from datetime import date, datetime
from typing import Literal

from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, quoted
from catalog.models import Assignment, Tag
from catalog.read.tags import TagTree
from catalog.types.attributes import as_text
from catalog.write.tags import AssignmentOptions, assign, unassign
from headwater.integrations.atlas.calls import Call
from headwater.integrations.atlas.errors import AtlasError, unsupported
from headwater.integrations.atlas.identifiers import entity_in_route, guids_of
from lineage.external_apis.classifications import (
    TagOrigin,
    assignments_on,
    current_assignment,
    tags_with_origins,
)
from lineage.formats.atlas.documents import AtlasDocument, Classification, Json
from lineage.imports.attribute_values import client_value, stored_text
from lineage.tags.entity_tags import entity_tags_of

_TIME_FORMAT = "%Y/%m/%d %H:%M:%S"


class BulkClassification(AtlasDocument):
    classification: Classification
    entity_guids: list[str]


def list_all(call: Call, guid: str) -> Json:
    found = _classifications_in_route(call, guid)
    return {
        "list": found,
        "startIndex": 0,
        "pageSize": len(found),
        "totalCount": len(found),
        "sortType": "NONE",
    }


def get_one(call: Call, guid: str, name: str) -> Json:
    for classification in _classifications_in_route(call, guid):
        if classification["typeName"].casefold() == name.casefold():
            return classification
    raise AtlasError("404-00-008", f"The entity is not classified as {quoted(name)}.")


def add(call: Call, guid: str = "", type_name: str = "") -> None:
    entity = entity_in_route(call, guid, type_name)
    classify(call, [entity], call.body(list[Classification]), "add")


def edit(call: Call, guid: str = "", type_name: str = "") -> None:
    entity = entity_in_route(call, guid, type_name)
    classify(call, [entity], call.body(list[Classification]), "edit")


def add_to_many(call: Call) -> None:
    given = call.body(BulkClassification)
    entities = [entity_in_route(call, guid) for guid in given.entity_guids if guid]
    classify(call, entities, [given.classification], "add")


def remove(call: Call, name: str, guid: str = "", type_name: str = "") -> None:
    entity = entity_in_route(call, guid, type_name)
    tag = _tag_named(name)
    if not current_assignment(tag.pk, [entity]):
        message = f"{tag} is not on the entity itself. Remove it at its origin."
        raise AtlasError("400-00-06D", message)
    unassign(call.reader, [entity], tag, call.editor)


def classify(
    call: Call,
    entities: list[int],
    classifications: list[Classification],
    mode: Literal["add", "edit", "replace"],
) -> None:
    """Assign tags. To add one that is there, or to edit one that is not, is an error."""
    with write_lock(wait=False):
        for given in classifications:
            tag = _tag_named(given.type_name)
            existing = current_assignment(tag.pk, entities)
            if existing and mode == "add":
                message = f"The entity is already associated with classification {tag}."
                raise AtlasError("400-00-01A", message)
            if not existing and mode == "edit":
                message = f"{tag} is not on the entity itself. Edit it at its origin."
                raise AtlasError("400-00-06D", message)
            options = _assignment_options(given, tag, existing if mode == "edit" else None)
            assign(call.reader, entities, tag, options, call.editor)


def classifications_of(call: Call, entities: Sequence[int]) -> dict[int, list[Json]]:
    """Each entity's classifications: its own, and then those that it inherits."""
    held = tags_with_origins(entity_tags_of(call.reader), entities)
    described = describe_classifications(call, {each for own in held.values() for each in own})
    return {
        entity: [described[each] for each in own if each in described]
        for entity, own in held.items()
    }


def describe_classifications(call: Call, wanted: Collection[TagOrigin]) -> dict[TagOrigin, Json]:
    """Describe tags as Atlas does. An origin that the user may not see has no guid or values."""
    tags = TagTree.load(call.reader.revision)
    origins = list({each.origin for each in wanted})
    guids = guids_of(origins)
    found = {}
    for assignment in assignments_on(call.reader, origins):
        key = TagOrigin(assignment.tag_id, assignment.entity_id)
        if key in wanted:
            is_visible = call.reader.can_see(key.origin)
            found[key] = {
                "typeName": tags.get(key.tag).name,
                "attributes": _attribute_values(assignment, tags) if is_visible else {},
                "entityGuid": guids[key.origin] if is_visible else "hidden",
                "entityStatus": "ACTIVE",
                "propagate": assignment.propagates,
                "removePropagationsOnEntityDelete": True,
                "validityPeriods": _validity_periods(assignment),
            }
    return found


def _classifications_in_route(call: Call, guid: str) -> list[Json]:
    entity = entity_in_route(call, guid)
    return classifications_of(call, [entity])[entity]


def _attribute_values(assignment: Assignment, tags: TagTree) -> Json:
    values = dict(assignment.attributes)
    if values:
        for definition in tags.attributes_of(tags.get(assignment.tag_id)):
            if definition.name in values:
                text = as_text(values[definition.name])
                values[definition.name] = client_value(definition, [text])
    return values


def _validity_periods(assignment: Assignment) -> list[Json]:
    period = {}
    if assignment.valid_from:
        period["startTime"] = f"{assignment.valid_from:%Y/%m/%d} 00:00:00"
    if assignment.valid_until:
        period["endTime"] = f"{assignment.valid_until:%Y/%m/%d} 23:59:59"
    return [period | {"timeZone": "UTC"}] if period else []


def _tag_named(name: str) -> Tag:
    if tag := TagTree.load().find(name):
        return tag
    raise AtlasError("404-00-008", f"Given classification {name} was invalid")


def _assignment_options(
    given: Classification, tag: Tag, existing: Assignment | None
) -> AssignmentOptions:
    """Translate a classification. What it leaves out stays as it is in `existing`."""
    if len(given.validity_periods) > 1:
        raise unsupported("More than one validity period")
    before = existing or Assignment(propagates=True, attributes={})
    kinds = {definition.name: definition.kind for definition in TagTree.load().attributes_of(tag)}
    values = {name: value for name, value in before.attributes.items() if name in kinds}
    for name, value in given.attributes.items():
        values[name] = None if value is None else stored_text(value, kinds.get(name, ""))
    period = next(iter(given.validity_periods), None)
    return AssignmentOptions(
        propagates=before.propagates if given.propagate is None else given.propagate,
        valid_from=_day(period.start_time) if period else before.valid_from,
        valid_until=_day(period.end_time) if period else before.valid_until,
        attributes=values,
    )


def _day(text: str) -> date | None:
    try:
        return datetime.strptime(text, _TIME_FORMAT).date() if text else None
    except ValueError:
        raise HeadwaterError(f"{quoted(text)} is no time like 2030/12/31 23:59:59.") from None
