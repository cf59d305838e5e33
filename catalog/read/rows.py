"""Reads a few entities from their rows, for small writes whose cost must not grow with the catalog.

It has no rules of its own. What lives, its type and role, and which source's property wins are
worked out by the snapshot's functions, on a small tree made of just the rows that were read.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from django.db.models import Q, QuerySet

from catalog.arrays import Ints, ints
from catalog.batch.properties import Properties, decode, encode
from catalog.database.bulk import among
from catalog.entity import EntityInfo
from catalog.models import Claim, Entity, Source
from catalog.models.history import OPEN
from catalog.paths import write_part
from catalog.snapshot.delta import ValidRows
from catalog.snapshot.loader import type_tables
from catalog.snapshot.precedence import claim_precedence, merge_properties
from catalog.snapshot.rows import ClaimRows, EdgeRows, EntityRows
from catalog.snapshot.state import State, derive
from catalog.snapshot.tree import Tree
from catalog.vocabulary import Role, Strength

_DROPPED_DECLARATION = Q(strength=Strength.DECLARES, until__isnull=False, until__undoes=None)


class _EntityRow(NamedTuple):
    parent: int
    name_id: int
    twin: int
    name: str


class _ClaimRow(NamedTuple):
    source: int
    source_name: str
    strength: int
    type: int
    properties: str | None  # JSON


@dataclass(frozen=True)
class PendingClaim:
    """Properties that a source is about to claim, instead of those that it claims now."""

    source: str
    source_kind: Source.Kind
    strength: Strength
    properties: Properties


class RowReader:
    """Holds the entities that `load` was given, as they were then. It checks no permission."""

    def __init__(self) -> None:
        self._entities: dict[int, _EntityRow] = {}
        self._claims: dict[int, list[_ClaimRow]] = defaultdict(list)
        self._undeclared: set[int] = set()
        self._described: dict[int, EntityInfo] = {}
        self._alive: set[int] = set()
        self._unsaved_sources: list[Source] = []
        self._ranks: Ints | None = None

    def load(self, entities: Iterable[int]) -> None:
        """Read those of these entities that are not held yet, with all that lies above them."""
        new = self._read_with_ancestors(entities)
        if new:
            new += self._read_namesakes(new)
            self._read_claims(new)
            self._derive(new)

    def is_alive(self, entity: int) -> bool:
        """Whether the entity has been loaded, and lives."""
        return entity in self._alive

    def describe(self, entity: int) -> EntityInfo:
        return self._described[entity]

    def declarers(self, entity: int) -> set[str]:
        """The names of the sources that declare the entity."""
        claims = self._living_claims(entity)
        return {claim.source_name for claim in claims if claim.strength == Strength.DECLARES}

    def claimed_by(self, entity: int, source: str) -> Properties:
        """The properties that one source gives the entity."""
        for claim in self._living_claims(entity):
            if claim.source_name == source and claim.properties:
                return decode(claim.properties)
        return {}

    def properties(self, entity: int, pending: Sequence[PendingClaim] = ()) -> Properties:
        """The entity's properties from all sources, as they will be once `pending` is committed."""
        replaced = {claim.source for claim in pending}
        claims = [each for each in self._living_claims(entity) if each.source_name not in replaced]
        claims += [self._as_row(claim) for claim in pending]
        texts = {number: claim.properties for number, claim in enumerate(claims, 1)}
        stated = {number: text for number, text in texts.items() if text}
        if len(stated) < 2:  # nothing to merge
            return decode(next(iter(stated.values()), "{}"))
        text_ids = [number if text else 0 for number, text in texts.items()]
        rows = _as_columns(claims, entities=[1] * len(claims), text_ids=text_ids)
        merged = merge_properties(rows, ints([1]), lambda _: stated, self._precedence)
        return decode(merged.texts[merged.of_entity[0]])

    def _living_claims(self, entity: int) -> list[_ClaimRow]:
        return self._claims[entity] if self.is_alive(entity) else []

    def _read_with_ancestors(self, entities: Iterable[int]) -> list[int]:
        new: list[int] = []
        while wanted := [each for each in entities if each and each not in self._entities]:
            rows = _read_entities(Entity.objects.filter(id__in=among(ints(wanted))))
            self._entities |= rows
            new += rows
            entities = {row.parent for row in rows.values()}
        return new

    def _read_namesakes(self, entities: list[int]) -> list[int]:
        """Read the siblings that share a name with these, since a path then holds the type."""
        identities = {self._entities[entity][:2] for entity in entities}
        parents = ints([parent for parent, _ in identities])
        names = ints([name for _, name in identities])
        alike = Entity.objects.filter(parent__in=among(parents), name__in=among(names))
        namesakes = {
            entity: row
            for entity, row in _read_entities(alike).items()
            if entity not in self._entities and row[:2] in identities
        }
        self._entities |= namesakes
        return list(namesakes)

    def _read_claims(self, entities: list[int]) -> None:
        claims = Claim.objects.filter(OPEN | _DROPPED_DECLARATION, entity__in=among(ints(entities)))
        for entity, until, source, source_name, strength, type_id, text in claims.values_list(
            "entity", "until", "source", "source__name", "strength", "type", "properties__value"
        ):
            if until:
                self._undeclared.add(entity)
            else:
                row = _ClaimRow(source, source_name, strength, type_id or 0, text)
                self._claims[entity].append(row)

    def _derive(self, new: list[int]) -> None:
        """Work out whether the new entities live, and what they are."""
        needed = set(new)
        for entity in new:
            parent = self._entities[entity].parent
            while parent and parent not in needed:
                needed.add(parent)
                parent = self._entities[parent].parent
        entities = sorted(needed)  # a parent's id is lower than its children's
        state = self._small_state(entities)

        _, type_names = self._type_tables
        known_types = set(filter(None, type_names.values()))
        for position, entity in enumerate(entities, 1):
            if entity in self._described:
                continue
            row = self._entities[entity]
            parent_info = self._described.get(row.parent)
            type_name = type_names[state.type[position]]
            type_in_path = type_name if state.has_namesake[position] else None
            segment = write_part(row.name, type_in_path, known_types)
            self._described[entity] = EntityInfo(
                id=entity,
                path=parent_info.path + segment if parent_info else segment,
                parts=(*parent_info.parts, row.name) if parent_info else (row.name,),
                type=type_name,
                role=Role(state.role[position]).word,
                parent=parent_info,
            )
            if state.alive[position]:
                self._alive.add(entity)

    def _small_state(self, entities: list[int]) -> State:
        """The state of a catalog that holds only these entities, numbered anew from 1."""
        positions = {entity: position for position, entity in enumerate([0, *entities])}
        rows = [_EntityRow(0, 0, 0, ""), *(self._entities[entity] for entity in entities)]
        entity_rows = EntityRows(
            id=ints(range(len(rows))),
            parent=ints([positions[row.parent] for row in rows]),
            name=ints([row.name_id for row in rows]),
            twin=ints([row.twin for row in rows]),
        )
        claims = [claim for entity in entities for claim in self._claims[entity]]
        claimed = [positions[entity] for entity in entities for _ in self._claims[entity]]
        valid_rows = ValidRows(
            entities=entity_rows,
            claims=_as_columns(claims, entities=claimed, text_ids=[0] * len(claims)),
            edges=EdgeRows.none(),
            undeclared=np.array([entity in self._undeclared for entity in positions]),
        )
        if len(set(claimed)) < len(claimed):
            precedence = self._precedence()
        else:  # no claim has a rival, which spares reading every source
            sources = max((claim.source for claim in claims), default=0) + 1
            precedence = np.zeros((sources, len(Strength)), np.int32)
        role_of_type, _ = self._type_tables
        return derive(valid_rows, Tree.of(entity_rows.parent), role_of_type, precedence)

    def _as_row(self, claim: PendingClaim) -> _ClaimRow:
        if claim.source not in self._source_ids:
            source_id = max(self._source_ids.values(), default=0) + 1
            self._source_ids[claim.source] = source_id
            self._unsaved_sources.append(
                Source(pk=source_id, name=claim.source, kind=claim.source_kind)
            )
            self._ranks = None
        text = encode((name, v) for name, values in claim.properties.items() for v in values)
        return _ClaimRow(self._source_ids[claim.source], claim.source, claim.strength, 0, text)

    def _precedence(self) -> Ints:
        if self._ranks is None:
            self._ranks = claim_precedence(*self._unsaved_sources)
        return self._ranks

    @cached_property
    def _source_ids(self) -> dict[str, int]:
        return dict(Source.objects.values_list("name", "id"))

    @cached_property
    def _type_tables(self) -> tuple[Ints, dict[int, str]]:
        return type_tables()


def _read_entities(entities: QuerySet[Entity]) -> dict[int, _EntityRow]:
    rows = entities.values_list("id", "parent", "name", "twin", "name__value")
    return {
        entity: _EntityRow(parent or 0, name_id, twin, name)
        for entity, parent, name_id, twin, name in rows
    }


def _as_columns(claims: list[_ClaimRow], entities: list[int], text_ids: list[int]) -> ClaimRows:
    return ClaimRows(
        id=ints(range(len(claims))),
        source=ints([claim.source for claim in claims]),
        properties=ints(text_ids),
        entity=ints(entities),
        strength=ints([claim.strength for claim in claims]),
        type=ints([claim.type for claim in claims]),
        provider=np.zeros(len(claims), np.int32),
    )
