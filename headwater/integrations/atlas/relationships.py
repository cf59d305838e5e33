"""The routes for relationships. To write one is to change an attribute of one of its ends."""

from pydantic import Field

from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, quoted
from catalog.read.tags import TagTree
from catalog.write.tags import BlockTarget, block, unblock
from headwater.integrations.atlas.calls import Call
from headwater.integrations.atlas.classifications import describe_classifications
from headwater.integrations.atlas.entities import references_to
from headwater.integrations.atlas.errors import (
    NO_SUCH_TYPE,
    AtlasError,
    no_such_reference,
    unsupported,
)
from headwater.integrations.atlas.identifiers import (
    entity_in_route,
    entity_named,
    entity_with_guid,
    guids_of,
    is_placeholder,
)
from headwater.integrations.atlas.mutations import write_entities
from headwater.integrations.atlas.related_entities import Relationship, related_entities
from lineage.external_apis.classifications import TagOrigin, blocked_on_all, tags_passed_on
from lineage.external_apis.selections import type_name_of
from lineage.flows.hops import hops_through
from lineage.formats.atlas.documents import (
    AtlasDocument,
    Classification,
    Definition,
    Entity,
    Json,
    Reference,
)
from lineage.formats.atlas.type_system import INPUTS, OUTPUTS, RelationshipKind
from lineage.tags.entity_tags import entity_tags_of

_EVERY_TAG = TagOrigin(tag=0, origin=0)  # a block on this is Atlas's `propagateTags: NONE`
# These attributes mirror one of the other end, which is the one that gets written.
_MIRRORED_KINDS = (
    RelationshipKind.CHILD,
    RelationshipKind.READER,
    RelationshipKind.WRITER,
    RelationshipKind.UPSTREAM,
)


class RelationshipDocument(AtlasDocument):
    guid: str = ""
    type_name: str = ""
    end1: Reference = Field(default_factory=Reference)
    end2: Reference = Field(default_factory=Reference)
    attributes: Json = Field(default_factory=dict)
    propagate_tags: str | None = None
    blocked_propagated_classifications: list[Classification] | None = None


def get_one(call: Call, guid: str) -> Json:
    definition, relationship = _find(call, guid)
    return {"relationship": _describe(call, definition, relationship)}


def create(call: Call) -> Json:
    given = call.body(RelationshipDocument)
    if call.types.category(given.type_name) != "RELATIONSHIP":
        raise AtlasError(NO_SUCH_TYPE, f"There is no relationship type {quoted(given.type_name)}.")
    if any(value is not None for value in given.attributes.values()):
        raise unsupported("An attribute on a relationship")
    definition = call.types.by_name[given.type_name]
    with write_lock(wait=False):
        ends = [_entity_referred_to(call, given.end1), _entity_referred_to(call, given.end2)]
        relationship = Relationship.of(definition.name, *ends)
        if _exists(call, definition, relationship):
            raise AtlasError("409-00-004", "This relationship already exists.")
        _write_ends(call, definition, relationship, is_wanted=True)
        # An end that has moved into the other has a new id.
        ends = call.reader.follow_redirects(ends).tolist()
        relationship = Relationship.of(definition.name, *ends)
        if given.blocked_propagated_classifications:
            _write_blocks(call, definition, relationship, given)
    return _describe(call, definition, relationship)


def update(call: Call) -> Json:
    given = call.body(RelationshipDocument)
    with write_lock(wait=False):
        definition, relationship = _find(call, given.guid)
        _write_blocks(call, definition, relationship, given)
    return _describe(call, definition, relationship)


def delete(call: Call, guid: str) -> None:
    with write_lock(wait=False):
        definition, relationship = _find(call, guid)
        _write_ends(call, definition, relationship, is_wanted=False)


def _find(call: Call, guid: str) -> tuple[Definition, Relationship]:
    found = Relationship.from_guid(guid)
    if found and call.reader.can_see(found.end1) and call.reader.can_see(found.end2):
        for definition in call.types.by_name.values():
            is_its_type = Relationship.of(definition.name, found.end1, found.end2) == found
            if is_its_type and _exists(call, definition, found):
                return definition, found
    raise AtlasError("404-00-00C", f"Given relationship guid {guid} is invalid/not found")


def _entity_referred_to(call: Call, reference: Reference) -> int:
    if not is_placeholder(reference.guid):
        return entity_in_route(call, reference.guid)
    entity = entity_named(call, reference.unique_name, reference.type_name)
    if entity is None:
        raise no_such_reference(reference.unique_name)
    return entity


def _ends(definition: Definition, relationship: Relationship) -> list[tuple[int, str, int]]:
    """For each end: its entity, the attribute that holds the other end, and that other entity."""
    if not (definition.end_def1 and definition.end_def2):
        return []
    return [
        (relationship.end1, definition.end_def1.name, relationship.end2),
        (relationship.end2, definition.end_def2.name, relationship.end1),
    ]


def _held_in(call: Call, entity: int, attribute: str) -> list[int]:
    properties = call.reader.properties([entity])[entity]
    return related_entities(call, call.reader.describe_one(entity), properties).get(attribute, [])


def _exists(call: Call, definition: Definition, relationship: Relationship) -> bool:
    ends = _ends(definition, relationship)
    return any(other in _held_in(call, entity, attribute) for entity, attribute, other in ends)


def _edges(call: Call, definition: Definition, relationship: Relationship) -> list[tuple[int, int]]:
    """The start and end of each edge that the relationship stands for. A block lies on them all."""
    if definition.name in (INPUTS, OUTPUTS):
        upstream = definition.name == INPUTS
        return [
            (hop.start, hop.end)
            for hop in hops_through(call.reader, relationship.end1)
            if hop.far_end(upstream=upstream) == relationship.end2
        ]
    first = definition.end_def1
    if first and call.types.slots(first.type)[first.name].kind in (
        RelationshipKind.PARENT,
        RelationshipKind.CHILD,
    ):
        return []
    if definition.propagate_tags == "ONE_TO_TWO":
        return [(relationship.end1, relationship.end2)]
    if definition.propagate_tags == "TWO_TO_ONE":
        return [(relationship.end2, relationship.end1)]
    return []


def _describe(call: Call, definition: Definition, relationship: Relationship) -> Json:
    edges = _edges(call, definition, relationship)
    blocks = blocked_on_all(edges)
    arriving = tags_passed_on(entity_tags_of(call.reader), list({start for start, _ in edges}))
    blocked = {each for each in arriving if each in blocks or TagOrigin(each.tag, 0) in blocks}
    propagates = bool(edges) and _EVERY_TAG not in blocks
    propagated = arriving - blocked if propagates else set()
    described = describe_classifications(call, arriving)
    references = references_to(call, [relationship.end1, relationship.end2])
    return {
        "guid": relationship.guid,
        "typeName": definition.name,
        "status": "ACTIVE",
        "end1": references[relationship.end1],
        "end2": references[relationship.end2],
        "propagateTags": definition.propagate_tags if propagates else "NONE",
        "propagatedClassifications": [described[each] for each in sorted(propagated)],
        "blockedPropagatedClassifications": [described[each] for each in sorted(blocked)],
    }


def _write_ends(
    call: Call, definition: Definition, relationship: Relationship, *, is_wanted: bool
) -> None:
    """Put each end into the other's attribute or, unless `is_wanted`, take it out."""
    documents = []
    for entity, attribute, other in _ends(definition, relationship):
        type_name = type_name_of(call.reader, entity)
        slot = call.types.slots(type_name).get(attribute)
        if slot is None:
            raise HeadwaterError(f"The ends do not have the types that {definition.name} joins.")
        if slot.kind == RelationshipKind.PARENT and not is_wanted:
            raise unsupported("Taking an entity out of its container")
        if slot.kind in _MIRRORED_KINDS:
            continue
        held = _held_in(call, entity, attribute) if slot.is_many else []
        held = [each for each in held if each != other]
        if is_wanted:
            held.append(other)
        guids = guids_of([entity, *held])
        related = {attribute: [{"guid": guids[each]} for each in held]}
        documents.append(
            Entity(guid=guids[entity], type_name=type_name, relationship_attributes=related)
        )
    write_entities(call, documents)


def _write_blocks(
    call: Call, definition: Definition, relationship: Relationship, given: RelationshipDocument
) -> None:
    if given.propagate_tags not in (None, "NONE", definition.propagate_tags):
        raise HeadwaterError(f"propagateTags may be NONE or {definition.propagate_tags} here.")
    edges = _edges(call, definition, relationship)
    old = blocked_on_all(edges)
    new = _wanted_blocks(given, old)
    for start, end in edges:
        for tag, origin in old - new:
            unblock(call.reader, BlockTarget(end, start, tag, origin), call.editor)
        for tag, origin in new - old:
            target = BlockTarget(end, start, tag, origin)
            block(call.reader, target, "Blocked by an Atlas client.", call.editor)
    call.forget_reader()


def _wanted_blocks(given: RelationshipDocument, old: set[TagOrigin]) -> set[TagOrigin]:
    """The blocks that a document asks for. What it does not speak of stays."""
    if given.blocked_propagated_classifications is None:
        wanted = old - {_EVERY_TAG}
    else:
        tags = TagTree.load()
        wanted = {
            TagOrigin(tags.named(each.type_name).pk, entity_with_guid(each.entity_guid))
            for each in given.blocked_propagated_classifications
        }
    blocks_all = given.propagate_tags == "NONE" if given.propagate_tags else _EVERY_TAG in old
    return wanted | {_EVERY_TAG} if blocks_all else wanted
