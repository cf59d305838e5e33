"""Finds what reads or writes some data, for changes that take no name away."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints, ints
from catalog.batch.properties import decode
from catalog.vocabulary import NAMES_TAKEN_AT_END, TAKEN_NAMES, EdgeKind, Role
from lineage.needs.dependents import Need, Needs, by_position, readers, writers
from lineage.needs.few_rows import is_among, without
from lineage.needs.index import FlowFinder, Flows
from lineage.needs.traits import Trait


def readers_of(finder: FlowFinder, entities: Ints) -> Needs:
    """All that gets values from these columns or datasets, or from their partitions."""
    inside = with_partitions(finder, finder.inside(entities))
    outputs = finder.leaving(inside)
    stays_inside = outputs.have(Trait.PARTITION | Trait.FORMULA) & is_among(outputs.end, inside)
    return readers(finder, outputs[~stays_inside], Need.READS)


def writers_of(finder: FlowFinder, entities: Ints) -> Needs:
    inside = with_partitions(finder, finder.inside(entities))
    return writers(finder, finder.entering(inside), Need.WRITES)


def users_of(finder: FlowFinder, entities: Ints) -> Needs:
    return Needs.joined([readers_of(finder, entities), writers_of(finder, entities)])


def writes_of_trigger(finder: FlowFinder, trigger: int) -> Flows:
    """The flows by which a trigger, or a routine that it calls, writes data."""
    workers = ints([trigger])
    frontier = workers
    while len(frontier):
        inputs = finder.entering(finder.inside(frontier))
        frontier = without(finder.state.rolls_up_to[inputs.start[inputs.have(Trait.CALL)]], workers)
        workers = np.append(workers, frontier)
    outputs = finder.made_by(workers)
    return outputs[outputs.have(Trait.WRITES) & (finder.state.role[outputs.end] != Role.PROCESS)]


def whole_row_readers(finder: FlowFinder, columns: Ints) -> Needs:
    outputs = finder.leaving(columns)
    return readers(finder, outputs[outputs.have(Trait.WHOLE_ROW)], Need.READS)


def inserters_of(finder: FlowFinder, table: int) -> Needs:
    """The processes that are known to add rows to a table, with a row for each flow."""
    inputs = finder.entering(with_partitions(finder, ints([table])))
    return writers(finder, inputs[inputs.have(Trait.INSERTS | Trait.LOADS_FILE)], Need.OMITS)


def with_partitions(finder: FlowFinder, entities: Ints) -> Ints:
    """Add the partitions and heirs of these tables, or their columns for these columns."""
    found = entities
    frontier = entities
    while len(frontier):
        inputs = finder.entering(frontier)
        partitions = inputs.start[inputs.have(Trait.PARTITION)]
        frontier = without(partitions, found)
        found = np.append(found, frontier)
    return found


@dataclass(frozen=True)
class Growth:
    """What follows if a table gains a column."""

    needs: Needs
    # What would fail only once a view that has fixed its columns is made anew.
    after_remaking: Needs
    tables: Ints  # the table, and the copies that `*` makes of it


def growth_of(finder: FlowFinder, table: int, name: str, *, views_freeze_star: bool) -> Growth:
    """`name` is the new column's, in folded case. Loads into the table are left to the caller."""
    every_copy = copies_of(finder, table, through_views=True)
    has_frozen = views_freeze_star and len(every_copy) > 1
    copies = copies_of(finder, table, through_views=False) if has_frozen else every_copy
    needs = _troubled_by_column(finder, copies, name)
    if not views_freeze_star:
        return Growth(needs, Needs.none(), copies)
    is_frozen = needs.have(Trait.VIEW)
    behind_views = _troubled_by_column(finder, without(every_copy, copies), name)
    frozen = needs[is_frozen & ~needs.have(Trait.HAS_RUN)]
    return Growth(needs[~is_frozen], Needs.joined([frozen, behind_views]), copies)


def positional_loads(finder: FlowFinder, tables: Ints) -> Needs:
    """What writes into these tables without listing their columns."""
    inputs = finder.entering(tables)
    return writers(finder, inputs[inputs.have(Trait.FILLS_END)], Need.POSITIONS)


def star_flows(finder: FlowFinder, tables: Ints) -> Flows:
    """The flows that take these tables' columns by `*` into other columns."""
    outputs = finder.leaving(finder.inside(tables))
    is_copy = outputs.have(Trait.STAR) & (outputs.kind == EdgeKind.DIRECT)
    is_copy &= finder.state.role[outputs.end] == Role.FIELD
    return outputs[(is_copy | outputs.have(Trait.COPIES_START)) & ~outputs.have(Trait.PARTITION)]


def name_takers(finder: FlowFinder, tables: Ints, name: str) -> Needs:
    """What uses a name for something else, in a place where it could mean a column of these."""
    outputs = _listing(finder, finder.leaving(tables), TAKEN_NAMES, name)
    inputs = _listing(finder, finder.entering(tables), NAMES_TAKEN_AT_END, name)
    reading = readers(finder, outputs, Need.TAKES_NAME)
    return Needs.joined([reading, writers(finder, inputs, Need.TAKES_NAME)])


def _listing(finder: FlowFinder, flows: Flows, key: str, name: str) -> Flows:
    """The flows that have a name in this property of taken names."""
    flows = flows[flows.have(Trait.TAKES_NAMES)]
    if not len(flows):
        return flows
    texts = finder.snapshot.texts(flows.properties)
    taking = [each for each, text in texts.items() if name in decode(text).get(key, [])]
    return flows[is_among(flows.properties, ints(taking))]


def _troubled_by_column(finder: FlowFinder, tables: Ints, name: str) -> Needs:
    if not len(tables):
        return Needs.none()
    stars = star_flows(finder, tables)
    inserting = readers(finder, stars[stars.have(Trait.WRITES)], Need.COPIES_BY_STAR)
    return Needs.joined([by_position(finder, tables), inserting, name_takers(finder, tables, name)])


def copies_of(finder: FlowFinder, table: int, *, through_views: bool) -> Ints:
    """A table, and all that would gain a column with it: its partitions, and copies by `*`."""
    found = with_partitions(finder, ints([table]))
    frontier = found
    while len(frontier):
        stars = star_flows(finder, frontier)
        is_copy = stars.have(Trait.REBUILDS | Trait.LATE_BOUND)
        if through_views:
            is_copy |= stars.have(Trait.VIEW)
        frontier = without(finder.state.rolls_up_to[stars.end[is_copy]], found)
        found = np.append(found, frontier)
    return found
