"""Finds all that cannot do without some columns, datasets or routines."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, auto

import numpy as np

from catalog.arrays import Ints, Mask, distinct_rows, ints
from catalog.vocabulary import EdgeKind, Role
from lineage.needs.few_rows import FewRows, is_among, without
from lineage.needs.index import FlowFinder, Flows
from lineage.needs.traits import Trait


class Need(IntEnum):
    """How a dependent needs an entity. Where it has several ways, the first is told."""

    READS = auto()
    CALLS = auto()
    FORMULA = auto()
    WRITES = auto()
    POSITIONS = auto()
    VIEW_OF_STAR = auto()
    COPIES_BY_STAR = auto()
    TAKES_NAME = auto()
    OMITS = auto()
    UPSERTS = auto()
    NAMES = auto()
    STILL_NEEDS = auto()
    CONSTRAINT = auto()
    CALLS_FAILING = auto()


@dataclass(frozen=True)
class Needs(FewRows):
    """A row for each way in which a dataset, script or routine needs an entity."""

    dependent: Ints
    needed: Ints
    need: Ints
    line: Ints  # in the dependent's code, or 0
    # What a migration would have to drop or replace to end the need: the view, routine or
    # generated column that has it, or else the script. For a constraint, its table.
    holder: Ints
    target: Ints  # the dataset or process in which the flow ends
    traits: Ints  # of the flow
    properties: Ints  # of the flow
    constraint_kind: Ints
    constraint: Ints  # its key, or 0

    def are(self, *needs: Need) -> Mask:
        return is_among(self.need, ints(needs))

    def have(self, traits: Trait) -> Mask:
        found: Mask = self.traits & int(traits) != 0
        return found


def needs_of(dependents: Ints, needed: int, need: Need) -> Needs:
    """The needs of processes or views that no flow tells of."""
    zeros = np.zeros(len(dependents), np.int32)
    return Needs(
        dependent=dependents,
        needed=zeros + needed,
        need=zeros + need,
        line=zeros,
        holder=dependents,
        target=dependents,
        traits=zeros,
        properties=zeros,
        constraint_kind=zeros,
        constraint=zeros,
    )


@dataclass(frozen=True)
class Loss:
    """What follows if some entities are taken away."""

    needs: Needs
    lost: Ints  # the entities with all below them, and the copies that `*` makes of them


def loss_of(finder: FlowFinder, entities: Ints) -> Loss:
    state = finder.state
    gone = finder.inside(entities)
    is_process = state.role[gone] == Role.PROCESS
    data = gone[~is_process]
    lost = with_copies(finder, data)

    outputs = finder.leaving(lost)
    outputs = outputs[~is_among(outputs.end, gone) & (outputs.end != outputs.start)]
    is_whole = is_among(state.rolls_up_to[outputs.start], gone[state.role[gone] == Role.DATASET])
    is_whole |= state.role[outputs.start] != Role.FIELD
    of_columns = outputs[~is_whole]
    is_named = ~of_columns.have(Trait.UNNAMED)
    is_formula = of_columns.have(Trait.FORMULA)
    by_star = of_columns[of_columns.have(Trait.STAR)]
    fills_column = (by_star.kind == EdgeKind.DIRECT) & (state.role[by_star.end] == Role.FIELD)
    is_bound = by_star.have(Trait.VIEW) & ~by_star.have(Trait.LATE_BOUND)

    tables = without(state.rolls_up_to[lost[state.role[lost] == Role.FIELD]], gone)
    found = [
        readers(finder, outputs[is_whole & ~outputs.have(Trait.CARRIED)], Need.READS),
        readers(finder, of_columns[is_named & ~is_formula], Need.READS),
        readers(finder, of_columns[is_formula], Need.FORMULA),
        readers(finder, by_star[is_bound], Need.VIEW_OF_STAR),
        readers(finder, by_star[fills_column & by_star.have(Trait.WRITES)], Need.COPIES_BY_STAR),
        writers(finder, finder.entering(lost), Need.WRITES),
        by_position(finder, tables),
        constraints_on(finder, lost),
        callers(finder, gone[is_process]),
    ]
    needs = Needs.joined(found)
    needs = Needs.joined([needs, *_through_inlining(finder, needs)])
    own_triggers = outputs.process[is_whole & outputs.have(Trait.TRIGGER)]
    return Loss(needs[~is_among(needs.holder, np.append(gone, own_triggers))], lost)


def _through_inlining(finder: FlowFinder, needs: Needs) -> Iterator[Needs]:
    """PostgreSQL takes a plain SQL function's query into its callers, so they fail as it does."""
    inlined = finder.inlined_functions
    if not len(inlined):
        return
    reading = needs[needs.are(Need.READS) & is_among(needs.dependent, inlined)]
    first, _ = distinct_rows(reading.dependent, reading.properties)
    for row in first.tolist():
        functions = reading.dependent[row : row + 1]
        seen = functions
        while len(functions):
            calls = callers(finder, functions)
            calls = calls[finder.is_callable(calls.dependent)]
            # They need no more than the function does, so mending that mends them.
            same = reading[np.full(len(calls), row)]
            need = np.full(len(calls), Need.CALLS_FAILING)
            yield replace(
                same, dependent=calls.dependent, needed=calls.needed, need=need, line=calls.line
            )
            functions = without(calls.dependent[is_among(calls.dependent, inlined)], seen)
            seen = np.append(seen, functions)


def with_copies(finder: FlowFinder, entities: Ints) -> Ints:
    """Add the columns that go with these: in partitions, and in copies that `*` makes anew."""
    state = finder.state
    found = [entities]
    frontier = entities[state.role[entities] == Role.FIELD]
    while len(frontier):
        outputs = finder.leaving(frontier)
        is_part = state.rolls_up_to[outputs.end] != outputs.end
        is_remade = outputs.have(Trait.REBUILDS | Trait.LATE_BOUND)
        is_remade |= state.role[outputs.end] == Role.PROCESS
        is_copy = outputs.have(Trait.STAR) & (outputs.kind == EdgeKind.DIRECT) & is_part & is_remade
        inputs = finder.entering(frontier)
        reached = np.append(outputs.end[is_copy], inputs.start[inputs.have(Trait.PARTITION)])
        frontier = without(reached, np.concatenate(found))
        found.append(frontier)
    return np.concatenate(found)


def readers(finder: FlowFinder, flows: Flows, need: Need) -> Needs:
    """The script of each flow, and the dataset that it fills, as needing the flow's start."""
    if not len(flows):
        return Needs.none()
    state = finder.state
    target = state.rolls_up_to[flows.end]
    # A script that updates a table from itself fails, but the table does not.
    is_other = (target != state.rolls_up_to[flows.start]) | (flows.process == 0)
    lists_target = (target != flows.process) & (is_other | flows.have(Trait.FORMULA))
    lists_script = (flows.process != 0) & ~flows.have(Trait.HAS_RUN)
    of_scripts = _needs(finder, flows, flows.process, flows.start, need)
    of_targets = _needs(finder, flows, target, flows.start, need)
    return Needs.joined([of_scripts[lists_script], of_targets[lists_target]])


def writers(finder: FlowFinder, flows: Flows, need: Need) -> Needs:
    """The script of each flow as needing the flow's end, unless it makes that table anew."""
    if not len(flows):
        return Needs.none()
    state = finder.state
    is_view = finder.is_view(state.rolls_up_to[flows.end])
    writes = np.where(flows.have(Trait.STATEMENTS), flows.have(Trait.WRITES), ~is_view)
    is_data = state.role[flows.end] != Role.PROCESS
    flows = flows[writes & is_data & (flows.process != 0) & ~flows.have(Trait.HAS_RUN)]
    return _needs(finder, flows, flows.process, flows.end, need)


def by_position(finder: FlowFinder, tables: Ints) -> Needs:
    """What counts on the number and order of all of these tables' columns."""
    outputs = finder.leaving(tables)
    inputs = finder.entering(tables)
    loads_all = inputs.have(Trait.FILLS_END) & inputs.have(Trait.LOADS_FILE)
    reading = readers(finder, outputs[outputs.have(Trait.READS_START)], Need.POSITIONS)
    writing = writers(finder, inputs[inputs.have(Trait.READS_END) | loads_all], Need.POSITIONS)
    return Needs.joined([reading, writing])


def constraints_on(finder: FlowFinder, entities: Ints) -> Needs:
    found = finder.constraints_needing(entities)
    if not len(found):
        return Needs.none()
    needs = needs_of(found.holder, 0, Need.CONSTRAINT)
    return replace(needs, needed=found.needed, constraint_kind=found.kind, constraint=found.key)


def callers(finder: FlowFinder, processes: Ints) -> Needs:
    """What calls the functions and procedures among these processes, or uses their results."""
    if not len(processes):
        return Needs.none()
    state = finder.state
    outputs = finder.leaving(processes[finder.is_callable(state.rolls_up_to[processes])])
    is_call = outputs.process != state.rolls_up_to[outputs.start]
    return readers(finder, outputs[is_call], Need.CALLS)


def _needs(finder: FlowFinder, flows: Flows, dependent: Ints, needed: Ints, need: Need) -> Needs:
    target = finder.state.rolls_up_to[flows.end]
    is_of_target = flows.have(Trait.VIEW | Trait.PARTITION) | (flows.process == 0)
    is_of_target |= ~flows.have(Trait.WRITES | Trait.REBUILDS) & finder.is_view(target)
    holder = np.where(is_of_target, target, flows.process)
    zeros = np.zeros(len(flows), np.int32)
    return Needs(
        dependent=dependent,
        needed=needed,
        need=zeros + need,
        line=np.where(dependent == flows.process, flows.line, 0),
        holder=ints(np.where(flows.have(Trait.FORMULA), flows.end, holder)),
        target=target,
        traits=flows.traits,
        properties=flows.properties,
        constraint_kind=zeros,
        constraint=zeros,
    )
