"""Matches the names in gaps with the catalog's entities, whichever was imported first."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from catalog.arrays import Ints, ints, mask_of
from catalog.entity import EntityInfo
from catalog.gaps import ANY, Cause, Gap
from catalog.properties import PropertySet
from catalog.read.entities import describe_by_id
from catalog.read.gate import Gate
from catalog.routines import Definition
from catalog.snapshot.loader import Snapshot
from catalog.snapshot.redirects import Redirects
from catalog.vocabulary import CALLABLE_TYPES, DEFINITIONS, EdgeKind, Role, Strength


@dataclass(frozen=True)
class Concerned:
    entities: list[int] = field(default_factory=list)
    wholes: list[int] = field(default_factory=list)  # each with all below it


class NameMatcher:
    """Finds what each of some gaps concerns. A name from before a rename still finds its entity."""

    def __init__(self, snapshot: Snapshot, gaps: Sequence[Gap]) -> None:
        self._snapshot = snapshot
        self._state = snapshot.state
        table_names = {name[-1] for gap in gaps for name in gap.tables}
        column_names = {name for gap in gaps for name in gap.columns + gap.spared_columns}
        text_ids = self._text_ids((table_names | column_names) - {ANY})
        entities = self._entities_by_text(text_ids)

        def named(name: str) -> Ints:
            return np.concatenate([ints(), *(entities[text_id] for text_id in text_ids[name])])

        role = self._state.role
        callable_types = [
            type_id for type_id, name in snapshot.type_names.items() if name in CALLABLE_TYPES
        ]
        self._tables: dict[str, list[int]] = {}
        for name in table_names & text_ids.keys():
            found = named(name)
            is_routine = np.isin(self._state.type[found], callable_types)
            if tables := found[(role[found] == Role.DATASET) | is_routine].tolist():
                self._tables[name] = tables
        self._columns: dict[str, dict[int, list[int]]] = {}  # by name, and then by dataset
        for name in column_names & text_ids.keys():
            found = named(name)
            if len(found := found[role[found] == Role.FIELD]):
                self._columns[name] = self._by_dataset(found)
        self._fitting_tables: dict[tuple[str, ...], list[int]] = {}

    def concerned_by(self, gap: Gap, source: int) -> Concerned:
        """What a gap of this source concerns."""
        names = [name for name in gap.tables if name[-1] in self._tables]
        tables = sorted({table for name in names for table in self._meant_by(name, gap, source)})
        takes_any_table = any(name[-1] == ANY for name in gap.tables)
        if not (tables or takes_any_table):
            return Concerned()
        if gap.spared_columns:
            return self._other_columns(tables, gap.spared_columns)
        routines = [table for table in tables if self._state.role[table] == Role.PROCESS]
        wholes = routines + self._results_of(routines)
        if ANY in gap.columns:
            wholes += tables
        columns: list[int] = []
        for name in gap.columns:
            by_dataset = self._columns.get(name, {})
            datasets = by_dataset if takes_any_table else by_dataset.keys() & tables
            columns += [column for dataset in datasets for column in by_dataset[dataset]]
        # A struct's name stands for its fields too.
        structs = [column for column in columns if self._state.tree.size[column] > 1]
        return Concerned(tables + columns, wholes + structs)

    def _other_columns(self, tables: list[int], spared: tuple[str, ...]) -> Concerned:
        named = (self._columns.get(name, {}) for name in spared)
        known = {column for each in named for table in tables for column in each.get(table, [])}
        children = self._state.tree.children.of(ints(tables))
        is_field = self._state.alive[children] & (self._state.role[children] == Role.FIELD)
        others = [column for column in children[is_field].tolist() if column not in known]
        return Concerned(sorted(set(self._state.tree.parent[others].tolist())), others)

    def _by_dataset(self, columns: Ints) -> dict[int, list[int]]:
        by_dataset: dict[int, list[int]] = {}
        datasets = self._state.rolls_up_to[columns]
        for column, dataset in zip(columns.tolist(), datasets.tolist(), strict=True):
            by_dataset.setdefault(dataset, []).append(column)
        return by_dataset

    def _meant_by(self, name: tuple[str, ...], gap: Gap, source: int) -> list[int]:
        """The datasets and routines that a name may mean."""
        namesakes = self._tables[name[-1]]
        if gap.cause == Cause.UNKNOWN_ROUTINE and gap.is_latent:
            fitting = self._fitting(name)
            routines = [each for each in fitting if self._state.role[each] == Role.PROCESS]
            if gap.unless_text and any(gap.unless_text in self._digests[each] for each in routines):
                return []
            return routines
        if gap.cause != Cause.UNDEFINED_TABLE:
            # If no qualifier fits, the catalog may have the table in a schema of another name.
            return self._fitting(name) or namesakes
        if len(namesakes) < 2:
            return []
        datasets = [each for each in self._fitting(name) if self._state.role[each] == Role.DATASET]
        if not any((source, dataset) in self._mentions_of_undeclared for dataset in datasets):
            return []
        return [dataset for dataset in datasets if self._is_declared[dataset]]

    def _fitting(self, name: tuple[str, ...]) -> list[int]:
        namesakes = self._tables[name[-1]]
        if len(name) == 1:
            return namesakes
        if name not in self._fitting_tables:
            fitting = [table for table in namesakes if _fits(self._described[table], name)]
            self._fitting_tables[name] = fitting
        return self._fitting_tables[name]

    def _results_of(self, routines: list[int]) -> list[int]:
        """The columns that reach these routines' results, and so whatever calls them."""
        return [column for routine in routines for column in self._inputs[routine]]

    @cached_property
    def _inputs(self) -> dict[int, list[int]]:
        state = self._state
        edges = state.rows.edges
        is_named = mask_of(ints(list(self._described)), len(state.alive))
        is_routine = is_named & (state.role == Role.PROCESS)
        is_flow = state.edge_is_live & (edges.kind <= EdgeKind.FILTER)
        is_input = is_routine[state.rolls_up_to[edges.end]] & (
            state.role[edges.start] == Role.FIELD
        )
        found = edges[is_flow & is_input]
        inputs = defaultdict(list)
        for start, end in zip(found.start.tolist(), found.end.tolist(), strict=True):
            inputs[int(state.rolls_up_to[end])].append(start)
        return inputs

    @cached_property
    def _described(self) -> dict[int, EntityInfo]:
        gate = Gate(self._snapshot, self._state.alive, self._state.alive)
        tables = {table for namesakes in self._tables.values() for table in namesakes}
        return describe_by_id(gate, ints(sorted(tables)))

    @cached_property
    def _is_declared(self) -> Ints:
        claims = self._state.rows.claims
        declared = claims.entity[claims.strength == Strength.DECLARES]
        return mask_of(declared, len(self._state.alive))

    @cached_property
    def _digests(self) -> dict[int, set[str]]:
        """The digests of each named routine's texts."""
        claims = self._state.rows.claims
        is_named = mask_of(ints(list(self._described)), len(self._state.alive))
        claims = claims[(is_named & (self._state.role == Role.PROCESS))[claims.entity]]
        texts = self._snapshot.texts(claims.properties)
        digests: dict[int, set[str]] = defaultdict(set)
        for routine, text_id in zip(
            claims.entity.tolist(), claims.properties.tolist(), strict=True
        ):
            if text_id:
                values = PropertySet.from_text(texts[text_id]).internal.get(DEFINITIONS, [])
                digests[routine].update(each.digest for each in Definition.decode_all(values))
        return digests

    @cached_property
    def _mentions_of_undeclared(self) -> set[tuple[int, int]]:
        """Each source and dataset that it mentions, where nothing declares that dataset."""
        claims = self._state.rows.claims
        claims = claims[np.flatnonzero(claims.strength == Strength.MENTIONS)]
        is_dataset = self._state.role[claims.entity] == Role.DATASET
        claims = claims[is_dataset & ~self._is_declared[claims.entity]]
        return set(zip(claims.source.tolist(), claims.entity.tolist(), strict=True))

    def _text_ids(self, names: set[str]) -> dict[str, list[int]]:
        """For each name, the stored names that fit it in any letter case."""
        text_ids = defaultdict(list)
        for text_id, text in self._snapshot.names_like(names).items():
            text_ids[text.casefold()].append(text_id)
        for name in names:
            if ANY in name:
                longest_piece = max(name.split(ANY), key=len)
                alike = self._snapshot.names_containing(longest_piece) if longest_piece else {}
                text_ids[name] = [key for key, text in alike.items() if _matches(text, name)]
        return text_ids

    def _entities_by_text(self, text_ids: dict[str, list[int]]) -> dict[int, Ints]:
        """The living entities that have, or had, each of these names."""
        by_text: dict[int, Ints] = defaultdict(ints)
        wanted = [text_id for ids in text_ids.values() for text_id in ids]
        if not wanted:
            return by_text
        names = self._state.rows.entities.name
        entities = np.flatnonzero(np.isin(names, wanted))
        current = Redirects.load(self._snapshot.revision).follow(entities)
        is_alive = self._state.alive[current]
        name_of = names[entities[is_alive]]
        order = np.argsort(name_of, kind="stable")
        distinct, starts = np.unique(name_of[order], return_index=True)
        groups = np.split(current[is_alive][order], starts[1:])
        by_text.update(zip(distinct.tolist(), groups, strict=False))
        return by_text


def _fits(entity: EntityInfo, name: tuple[str, ...]) -> bool:
    """Whether a name's qualifiers agree with an entity's schema and database, as far as both go."""
    qualifiers = name[:-1]
    above = entity.parts[1:-1]
    if len(qualifiers) == 1 and qualifiers[0] in _folded(entity.parts[:-1]):
        return True  # as in T-SQL's `database..table`
    return all(map(_matches, reversed(above), reversed(qualifiers)))


def _matches(text: str, name: str) -> bool:
    if ANY not in name:
        return text.casefold() == name
    first, *inner, last = map(re.escape, name.split(ANY))
    # Atomic groups take each piece at its first place, so that nothing is tried twice.
    pattern = first + "".join(f"(?>.*?{piece})" for piece in inner) + f".*{last}"
    return bool(re.fullmatch(pattern, text.casefold(), re.S))


def _folded(names: Iterable[str]) -> list[str]:
    return [name.casefold() for name in names]
