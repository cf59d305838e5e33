"""How each flow uses its ends, and which constraints need which columns, as cached arrays."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntFlag, auto
from functools import cache
from typing import Self

import numpy as np

from catalog.arrays import Groups, Ints, Mask, Rows, ints, mask_of, match_rows, pick, zero_unless
from catalog.batch.properties import Properties, decode
from catalog.database.texts import has_property
from catalog.models import Text
from catalog.routines import decode_lines
from catalog.snapshot.cache import ArrayCache
from catalog.snapshot.loader import Snapshot
from catalog.snapshot.rows import EdgeRows
from catalog.snapshot.state import State
from catalog.vocabulary import (
    CALLABLE_TYPES,
    EXPRESSION,
    HAS_RUN,
    LATE_BOUND,
    LINES,
    NEEDED_BY,
    POSITIONS,
    STATEMENT,
    TAKEN_NAMES,
    USE,
    ConstraintKind,
    EdgeKind,
    Positions,
    Role,
    Use,
)

CONSTRAINT_KINDS = list(ConstraintKind)
_TINY = 10_000  # pairs


class Trait(IntFlag):
    """What is known of a flow. One without any is read as naming both of its ends."""

    # How it takes its start, if not by name.
    STAR = auto()
    WHOLE_ROW = auto()
    CARRIED = auto()
    # The statements that make it.
    VIEW = auto()
    REBUILDS = auto()
    FORMULA = auto()
    PARTITION = auto()
    INSERTS = auto()
    LOADS_FILE = auto()
    DELETES = auto()
    TRIGGER = auto()
    CALL = auto()
    OTHER_STATEMENT = auto()
    SEVERAL_LINES = auto()
    TRANSFORMS = auto()  # it has an expression
    # For a table-level flow, as in `Positions`.
    READS_START = auto()
    READS_END = auto()
    COPIES_START = auto()
    FILLS_END = auto()
    TAKES_NAMES = auto()
    # Of its script, and of the view that it ends in.
    HAS_RUN = auto()
    LATE_BOUND = auto()

    UNNAMED = STAR | WHOLE_ROW | CARRIED
    LASTING = VIEW | FORMULA | PARTITION  # the database keeps these, whichever script made them
    WRITES = INSERTS | LOADS_FILE | DELETES | OTHER_STATEMENT
    STATEMENTS = LASTING | REBUILDS | WRITES | TRIGGER | CALL


_TRAIT_OF_STATEMENT = {
    "view": Trait.VIEW,
    "create": Trait.REBUILDS,
    "model": Trait.REBUILDS,
    "generated column": Trait.FORMULA,
    "partition": Trait.PARTITION,
    "insert": Trait.INSERTS,
    "merge": Trait.INSERTS | Trait.DELETES,
    "copy": Trait.LOADS_FILE,
    "delete": Trait.DELETES,
    "truncate": Trait.DELETES,
    "trigger": Trait.TRIGGER,
    # These show the columns of another dataset, whichever it has.
    **dict.fromkeys(
        ("synonym", "stream", "wildcard", "history", "partitioning"), Trait.VIEW | Trait.LATE_BOUND
    ),
    "external table": Trait.VIEW,
    **dict.fromkeys(("unload", "detach", "swap"), Trait.REBUILDS),
    "call": Trait.CALL,
}
_TRAIT_OF_USE: dict[str, Trait] = {
    Use.NAMED: Trait(0),
    Use.STAR: Trait.STAR,
    Use.WHOLE_ROW: Trait.WHOLE_ROW,
    Use.CARRIED: Trait.CARRIED,
}
_TRAIT_OF_POSITIONS: dict[str, Trait] = {member: Trait[member.name] for member in Positions}


@dataclass(frozen=True)
class FewRows(Rows):
    """A table that mostly has few rows or none. A long migration makes thousands of them."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def __getitem__(self, selection: Ints | Mask | slice) -> Self:
        if not len(self):
            return self
        return type(self)(*[column[selection] for column in vars(self).values()])

    @classmethod
    @cache
    def none(cls) -> Self:
        return super().none()

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        filled = [table for table in tables if len(table)] or [cls.none()]
        return filled[0] if len(filled) == 1 else super().joined(filled)


@dataclass(frozen=True)
class Flows(FewRows):
    """DIRECT and FILTER edges that still count."""

    start: Ints
    end: Ints
    kind: Ints
    process: Ints  # the script or routine that makes it, or 0
    traits: Ints
    line: Ints
    properties: Ints

    def have(self, traits: Trait) -> Mask:
        """For each flow, whether it has any of these traits."""
        found: Mask = self.traits & int(traits) != 0
        return found


@dataclass(frozen=True)
class ConstraintNeeds(FewRows):
    needed: Ints  # a column or a table
    holder: Ints  # the table that has the constraint
    kind: Ints  # its position in CONSTRAINT_KINDS
    key: Ints  # as `constraint_key` gives it


@dataclass(frozen=True)
class NeedIndex:
    by_start: Groups  # positions among the snapshot's edges
    by_end: Groups
    traits: Ints  # for each of the snapshot's edges
    line: Ints
    constraints: ConstraintNeeds


class FlowFinder:
    """Finds the flows at some entities. It checks no permission, and makes no query."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.state = snapshot.state
        self._index = snapshot.derived(_indexes, lambda: _build_index(snapshot))
        names = [snapshot.type_names.get(key, "") for key in range(max(snapshot.type_names) + 1)]
        self._is_view_type = np.array(["view" in name.lower() for name in names])
        self._is_callable_type = np.array([name in CALLABLE_TYPES for name in names])

    def is_view(self, datasets: Ints) -> Mask:
        found: Mask = self._is_view_type[self.state.type[datasets]]
        return found

    def is_callable(self, processes: Ints) -> Mask:
        found: Mask = self._is_callable_type[self.state.type[processes]]
        return found

    def leaving(self, entities: Ints) -> Flows:
        return self._flows_at(self._index.by_start.of(entities))

    def entering(self, entities: Ints) -> Flows:
        return self._flows_at(self._index.by_end.of(entities))

    def made_by(self, processes: Ints) -> Flows:
        """The flows of these scripts or routines. This goes through all edges."""
        positions = self._index.by_start.rows
        is_theirs = np.isin(_process_of(self.state, self.state.rows.edges[positions]), processes)
        return self._flows_at(positions[is_theirs])

    def constraints_needing(self, entities: Ints) -> ConstraintNeeds:
        constraints = self._index.constraints
        return constraints[is_among(constraints.needed, entities)]

    def constraints_of(self, table: int) -> ConstraintNeeds:
        constraints = self._index.constraints
        return constraints[constraints.holder == table]

    def inside(self, entities: Ints) -> Ints:
        """These entities and all that lives below them."""
        found = self.state.tree.descendants(entities)
        return found[self.state.alive[found]]

    def _flows_at(self, positions: Ints) -> Flows:
        if not len(positions):
            return Flows.none()
        edges = self.state.rows.edges[positions]
        return Flows(
            start=edges.start,
            end=edges.end,
            kind=edges.kind,
            process=_process_of(self.state, edges),
            traits=self._index.traits[positions],
            line=self._index.line[positions],
            properties=edges.properties,
        )


def is_among(values: Ints, others: Ints) -> Mask:
    """As `np.isin`, which takes long to choose its method where the arrays are tiny."""
    if len(values) * len(others) > _TINY:
        return np.isin(values, others)
    found: Mask = (values[:, None] == others).any(axis=1)
    return found


def constraint_key(label: str) -> int:
    """A number, never 0, that tells a constraint from the others of its table."""
    return zlib.crc32(label.encode(errors="replace")) >> 1 or 1


_indexes = ArrayCache("needs", NeedIndex)


def _build_index(snapshot: Snapshot) -> NeedIndex:
    state = snapshot.state
    edges = state.rows.edges
    names = [STATEMENT, USE, POSITIONS, NEEDED_BY, LINES, HAS_RUN]
    stored = Text.objects.filter(has_property(names), kind=Text.Kind.EDGE_PROPERTIES)
    of_edges = {key: decode(text) for key, text in stored.values_list("id", "value")}
    stored_texts = snapshot.properties_with([HAS_RUN, LATE_BOUND, NEEDED_BY])
    of_entities = {key: decode(text) for key, text in stored_texts.items()}

    text_of_edge = match_rows([edges.properties], [ints(list(of_edges))])
    traits = pick(ints([_traits_of(each) for each in of_edges.values()]), text_of_edge, 0)
    has_run = _having(state, of_entities, HAS_RUN)[_process_of(state, edges)]
    traits[has_run] |= int(Trait.HAS_RUN)
    is_late = _having(state, of_entities, LATE_BOUND)[state.rolls_up_to[edges.end]]
    traits[is_late] |= int(Trait.LATE_BOUND)

    is_over = traits & int(Trait.HAS_RUN | Trait.LASTING) == int(Trait.HAS_RUN)
    counted = np.flatnonzero(state.edge_is_live & (edges.kind <= EdgeKind.FILTER) & ~is_over)

    def grouped(ends: Ints) -> Groups:
        groups = Groups.by(ends[counted], len(state.alive))
        return Groups(groups.offsets, ints(counted[groups.rows]))

    return NeedIndex(
        by_start=grouped(edges.start),
        by_end=grouped(edges.end),
        traits=traits,
        line=pick(ints([_line_of(each) for each in of_edges.values()]), text_of_edge, 0),
        constraints=_constraint_needs(state, of_entities, of_edges),
    )


def _process_of(state: State, edges: EdgeRows) -> Ints:
    """For each edge, the script or routine that it goes via, else ends in, else starts in."""
    process = zero_unless(state.alive, edges.via)
    for end in (edges.end, edges.start):
        process = np.where((process == 0) & (state.role[end] == Role.PROCESS), end, process)
    rolled_up: Ints = state.rolls_up_to[process]
    return rolled_up


def _traits_of(properties: Properties) -> int:
    traits = Trait(0)
    for statement in properties.get(STATEMENT, []):
        traits |= _TRAIT_OF_STATEMENT.get(statement, Trait.OTHER_STATEMENT)
    for positions in properties.get(POSITIONS, []):
        traits |= _TRAIT_OF_POSITIONS.get(positions, 0)
    if properties.get(TAKEN_NAMES):
        traits |= Trait.TAKES_NAMES
    if len(properties.get(LINES, [])) > 1:
        traits |= Trait.SEVERAL_LINES
    if properties.get(EXPRESSION):
        traits |= Trait.TRANSFORMS
    if properties.get(HAS_RUN):
        traits |= Trait.HAS_RUN
    if len(uses := properties.get(USE, [])) == 1:
        traits |= _TRAIT_OF_USE.get(uses[0], 0)
    return int(traits)


def _line_of(properties: Properties) -> int:
    return min((line for line, _ in decode_lines(properties.get(LINES, []))), default=0)


def _having(state: State, properties: dict[int, Properties], name: str) -> Mask:
    """Mark the entities to which some source gives this property."""
    claims = state.rows.claims
    texts = [key for key, each in properties.items() if name in each]
    return mask_of(claims.entity[np.isin(claims.properties, texts)], len(state.alive))


def _constraint_needs(
    state: State, of_entities: dict[int, Properties], of_edges: dict[int, Properties]
) -> ConstraintNeeds:
    """A column tells of its own table's constraints, and a relation of another table's."""
    claims = state.rows.claims
    claims = claims[np.isin(claims.properties, list(of_entities)) & state.alive[claims.entity]]
    edges = state.rows.edges[state.non_flow_edges]
    edges = edges[np.isin(edges.properties, list(of_edges))]
    found = zip(
        np.append(claims.entity, edges.end).tolist(),
        state.rolls_up_to[np.append(claims.entity, edges.start)].tolist(),
        np.append(claims.properties, edges.properties).tolist(),
        strict=True,
    )
    properties = of_entities | of_edges
    rows = []
    for needed, holder, text in found:
        for value in properties[text].get(NEEDED_BY, []):
            kind, _, _ = value.partition(":")
            if kind in CONSTRAINT_KINDS:
                number = CONSTRAINT_KINDS.index(ConstraintKind(kind))
                rows.append((needed, holder, number, constraint_key(value)))
    return ConstraintNeeds(*ints(rows).reshape(-1, 4).T.copy())
