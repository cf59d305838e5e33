"""Relationships. To write one is to change an attribute of one of its ends."""

from pydantic import Field

from catalog.arrays import ints
from catalog.database.bulk import among
from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, quoted
from catalog.models import Block
from catalog.models.history import OPEN
from catalog.read.tags import TagTree
from catalog.snapshot.redirects import follow_redirects
from catalog.write.tags import BlockTarget, block, unblock
from headwater.integrations.atlas.calls import AtlasError, Call, unsupported
from headwater.integrations.atlas.classifications import describe_held, held_by
from headwater.integrations.atlas.entities import references_to
from headwater.integrations.atlas.identifiers import (
    entity_in_route,
    entity_with,
    guids_of,
    place_named,
    visible,
)
from headwater.integrations.atlas.mutations import document_for, write
from headwater.integrations.atlas.related_entities import Relationship, tied_to
from lineage.flows.hops import hops_through
from lineage.formats.atlas.documents import (
    AtlasDocument,
    Classification,
    Definition,
    Json,
    Reference,
)
from lineage.formats.atlas.type_system import INPUTS, OUTPUTS, Tie
from lineage.programs.row_resolver import RowResolver
from lineage.programs.shown import shown
from lineage.tags.entity_tags import entity_tags_of


class Given(AtlasDocument):
    guid: str = ""
    type_name: str = ""
    end1: Reference = Field(default_factory=Reference)
    end2: Reference = Field(default_factory=Reference)
    attributes: Json = Field(default_factory=dict)
    propagate_tags: str | None = None
    blocked_propagated_classifications: list[Classification] | None = None


def _others(call: Call, entity: int, attribute: str) -> list[int]:
    return [other for other, _ in tied_to(call, shown(call.reader, [entity])[0]).get(attribute, [])]


def _attributes(definition: Definition) -> list[str]:
    return [end.name for end in (definition.end_def1, definition.end_def2) if end]


def _stored(call: Call, guid: str) -> tuple[Definition, Relationship]:
    if (
        (found := Relationship.from_guid(guid))
        and visible(call, found.one)
        and visible(call, found.two)
    ):
        for each in call.types.by_name.values():
            if Relationship.of(each.name, found.one, found.two) == found and _exists(
                call, each, found
            ):
                return each, found
    raise AtlasError("404-00-00C", f"Given relationship guid {guid} is invalid/not found")


def _exists(call: Call, definition: Definition, tie: Relationship) -> bool:
    ends = zip(_attributes(definition), (tie.one, tie.two), (tie.two, tie.one), strict=False)
    return any(other in _others(call, own, name) for name, own, other in ends)


def _edges(call: Call, definition: Definition, tie: Relationship) -> list[tuple[int, int]]:
    """Those that it stands for. A block lies on each."""
    if definition.name in (INPUTS, OUTPUTS):
        hops = hops_through(call.reader, tie.one)
        return [
            (h.start, h.end)
            for h in hops
            if (h.start if definition.name == INPUTS else h.end) == tie.two
        ]
    edges = {"ONE_TO_TWO": [(tie.one, tie.two)], "TWO_TO_ONE": [(tie.two, tie.one)]}
    return (
        [] if _is_containment(call, definition) else edges.get(definition.propagate_tags or "", [])
    )


def _is_containment(call: Call, definition: Definition) -> bool:
    end = definition.end_def1
    return bool(end and call.types.slots(end.type)[end.name].tie in (Tie.PARENT, Tie.CHILD))


def _blocked(edges: list[tuple[int, int]]) -> set[tuple[int, int]]:
    """The tags and origins that are blocked on every one of the edges. 0 is any."""
    blocks = Block.objects.filter(OPEN, entity__in=among(ints([end for _, end in edges])))
    rows = list(blocks.values_list("start", "entity", "tag", "origin"))
    on_each = [{(row[2] or 0, row[3] or 0) for row in rows if row[:2] == edge} for edge in edges]
    return set.intersection(*on_each) if edges else set()


def _as_json(call: Call, definition: Definition, tie: Relationship) -> Json:
    edges, ends = _edges(call, definition, tie), references_to(call, [tie.one, tie.two])
    blocked, spreads = _blocked(edges), entity_tags_of(call.reader).spreads
    held = held_by(call, list({start for start, _ in edges}))
    arriving = {
        pair for pairs in held.values() for pair in pairs if pair[1] in spreads.origins(pair[0])
    }
    stopped = {pair for pair in arriving if blocked & {pair, (pair[0], 0)}}
    described, is_shut = describe_held(call, list(arriving)), (0, 0) in blocked
    return {
        "guid": tie.guid,
        "typeName": definition.name,
        "status": "ACTIVE",
        "end1": ends[tie.one],
        "end2": ends[tie.two],
        "propagateTags": "NONE" if is_shut or not edges else definition.propagate_tags,
        "propagatedClassifications": [
            described[p] for p in sorted(arriving - stopped) if not is_shut
        ],
        "blockedPropagatedClassifications": [described[pair] for pair in sorted(stopped)],
    }


def get_one(call: Call, guid: str) -> Json:
    return {"relationship": _as_json(call, *_stored(call, guid))}


def _end(call: Call, reference: Reference) -> int:
    if reference.guid[:1] not in ("", "-"):
        return entity_in_route(call, reference.guid)
    place = place_named(call, RowResolver(), reference.type_name, reference.unique_name)
    if not (place and visible(call, place.id)):
        raise AtlasError(
            "404-00-00A", f"Referenced entity {quoted(reference.unique_name)} is not found"
        )
    return place.id


def _rewrite(call: Call, definition: Definition, tie: Relationship, *, is_wanted: bool) -> None:
    ends = zip(_attributes(definition), (tie.one, tie.two), (tie.two, tie.one), strict=True)
    documents = []
    for name, own, other in ends:
        slot = call.types.slots(shown(call.reader, [own])[0].entity.type).get(name)
        if slot is None:
            raise HeadwaterError(f"The ends do not have the types that {definition.name} joins.")
        if slot.tie == Tie.PARENT and not is_wanted:
            raise unsupported("Taking an entity out of its container")
        if slot.tie not in (Tie.CHILD, Tie.READER, Tie.WRITER, Tie.UPSTREAM):
            kept = [each for each in _others(call, own, name) if each != other and slot.is_many]
            guids = guids_of([own, other, *kept])
            listed = [{"guid": guids[each]} for each in kept + [other] * is_wanted]
            documents.append(document_for(guids[own], relationship_attributes={name: listed}))
    write(call, documents)


def _set_blocks(call: Call, definition: Definition, tie: Relationship, given: Given) -> None:
    edges, tags = _edges(call, definition, tie), TagTree.load()
    old = wanted = _blocked(edges)
    if given.propagate_tags not in (None, "NONE", definition.propagate_tags):
        raise HeadwaterError(f"propagateTags may be NONE or {definition.propagate_tags} here.")
    if (listed := given.blocked_propagated_classifications) is not None:
        pairs = {(tags.named(each.type_name).pk, entity_with(each.entity_guid)) for each in listed}
        wanted = pairs | (old & {(0, 0)})
    if given.propagate_tags:
        wanted = wanted | {(0, 0)} if given.propagate_tags == "NONE" else wanted - {(0, 0)}
    for start, end in edges:
        for tag, origin in old - wanted:
            unblock(call.reader, BlockTarget(end, start, tag, origin), call.editor)
        for tag, origin in wanted - old:
            block(
                call.reader,
                BlockTarget(end, start, tag, origin),
                "Blocked by an Atlas client.",
                call.editor,
            )


def create(call: Call) -> Json:
    given = call.body(Given)
    if call.types.category(given.type_name) != "RELATIONSHIP":
        raise AtlasError("404-00-001", f"There is no relationship type {quoted(given.type_name)}.")
    if any(value is not None for value in given.attributes.values()):
        raise unsupported("An attribute on a relationship")
    definition = call.types.by_name[given.type_name]
    with write_lock(wait=False):
        tie = Relationship.of(definition.name, _end(call, given.end1), _end(call, given.end2))
        if _exists(call, definition, tie):
            raise AtlasError("409-00-004", "This relationship already exists.")
        _rewrite(call, definition, tie, is_wanted=True)
        ends = follow_redirects(
            ints([tie.one, tie.two]),
            (after := Call(call.user, call.request)).reader.revision,
        )
        tie = Relationship.of(definition.name, *ends.tolist())
        if given.blocked_propagated_classifications:
            _set_blocks(after, definition, tie, given)
    return _as_json(Call(call.user, call.request), definition, tie)


def update(call: Call) -> Json:
    given = call.body(Given)
    with write_lock(wait=False):
        definition, tie = _stored(call, given.guid)
        _set_blocks(call, definition, tie, given)
    return _as_json(Call(call.user, call.request), definition, tie)


def delete(call: Call, guid: str) -> None:
    with write_lock(wait=False):
        _rewrite(call, *_stored(call, guid), is_wanted=False)
