"""Judges adding a column, and moving one."""

import numpy as np

from catalog.errors import quoted
from catalog.vocabulary import ConstraintKind as Kind
from catalog.vocabulary import EdgeKind
from lineage.check.findings import Finding
from lineage.check.judges.losses import judge_locked_table
from lineage.check.migration import Migration
from lineage.formats.sql.dialects import Name
from lineage.formats.sql.model import Column, Table
from lineage.formats.sql.schema.alterations import Action, Alteration
from lineage.formats.sql.schema.alterations.model import ColumnDefinition
from lineage.formats.sql.schema.constraints import KEYS, fold
from lineage.needs.dependents import Need, readers
from lineage.needs.traits import Trait
from lineage.needs.usage import (
    Growth,
    growth_of,
    inserters_of,
    positional_loads,
    star_flows,
    users_of,
    writers_of,
)

AFTER_REMAKING = "Once the views over it are made anew, {} may fail."
READ_EARLIER = "An earlier release read {}, and kept too little to judge this. Import it again."


def judge_new_column(migration: Migration, table: Table, name: Name, change: Alteration) -> None:
    entity = migration.entity_of(table)
    definition = change.definition
    existing = table.find(name)
    if existing and table.is_closed:
        if not change.if_exists:
            reason = f"The table has a column {quoted(name.text)} already."
            migration.doubt(Action.ADD, reason, entity).has_impact = False
        return
    if not entity or definition is None:
        return
    finding = migration.note(Action.ADD, entity)
    finding.has_impact = False
    finding.assurance = "Nothing counts on the table's columns as they are."
    is_last = not definition.is_first and (
        not definition.after or [table.find(definition.after)] == table.columns[-1:]
    )
    judge_growth(migration, finding, table, name, is_last=is_last)
    _judge_constraints(migration, finding, table, definition)


def judge_growth(
    migration: Migration, finding: Finding, table: Table, name: Name, *, is_last: bool
) -> None:
    """Judge that the finding's dataset gains a column."""
    finder = migration.finder
    dataset = int(migration.reader.state.rolls_up_to[finding.entity])
    if not dataset:
        return
    freezes = migration.behaviour_of(table).views_freeze_star
    growth = growth_of(finder, dataset, fold(name), views_freeze_star=freezes)
    finding.add_needs(growth.needs)
    finding.suspect(AFTER_REMAKING, growth.after_remaking)
    finding.reshaped = np.append(finding.reshaped, growth.tables)

    loads = positional_loads(finder, growth.tables)
    if is_last and migration.behaviour_of(table).takes_fewer_values:
        # In a copy, other columns may follow those of the `*`.
        loads = loads[loads.needed != dataset]
    finding.add_needs(loads)

    outputs = finder.leaving(finder.inside(growth.tables))
    tests_rows = outputs.have(Trait.WHOLE_ROW) & (outputs.kind == EdgeKind.FILTER)
    comparers = readers(finder, outputs[tests_rows], Need.READS)
    finding.suspect("The whole row decides what {} gets.", comparers)
    _judge_star_views(migration, finding, table, growth)
    if migration.is_read_earlier(table):
        finding.suspect(READ_EARLIER, users_of(finder, growth.tables[:1]))


def _judge_star_views(migration: Migration, finding: Finding, table: Table, growth: Growth) -> None:
    """Two databases fix a view's list of columns, and yet expand its `*` anew."""
    dialect = migration.dialect_of(table)
    if dialect not in ("snowflake", "tsql"):
        return
    finder = migration.finder
    stars = star_flows(finder, growth.tables)
    stars = stars[stars.have(Trait.VIEW)]
    if dialect == "snowflake":
        finding.add_needs(readers(finder, stars, Need.VIEW_OF_STAR))
        return
    # The columns that come after the `*` would show the values of others.
    state = finder.state
    views = state.rolls_up_to[stars.end]
    columns = np.setdiff1d(finder.inside(views), views)
    inputs = finder.entering(columns)
    is_from_table = np.isin(state.rolls_up_to[inputs.start], growth.tables)
    mixed = state.rolls_up_to[np.setdiff1d(columns, inputs.end[is_from_table])]
    sentence = "Until it is refreshed, {} may show values under the wrong names."
    finding.suspect(sentence, readers(finder, stars[np.isin(views, mixed)], Need.VIEW_OF_STAR))


def judge_reordering(migration: Migration, column: Column) -> None:
    finding = migration.note(Action.REORDER, migration.entity_of(column.table))
    finding.has_impact = False
    finding.assurance = "Nothing counts on the order of the table's columns."
    finding.rests_on(migration.ids_of(), finding.entity)
    judge_growth(migration, finding, column.table, Name("", ""), is_last=False)


def _judge_constraints(
    migration: Migration, finding: Finding, table: Table, definition: ColumnDefinition
) -> None:
    kinds = {constraint.kind for constraint in definition.constraints}
    has_values = bool(kinds & {Kind.DEFAULT, Kind.GENERATED})
    is_required = bool(kinds & {Kind.NOT_NULL, Kind.PRIMARY_KEY})
    if kinds - {Kind.DEFAULT, Kind.TYPE}:
        judge_locked_table(migration, finding, table)
    if is_required and not has_values:
        judge_omissions(migration, finding, table)
        if not migration.behaviour_of(table).fills_required_columns:
            finding.doubts.append("Without a default, this fails if the table has any rows.")
    if Kind.PRIMARY_KEY in kinds and any(c.kind == Kind.PRIMARY_KEY for c in table.constraints):
        finding.failures.append("The table has a primary key already.")

    is_identity = Kind.GENERATED in kinds and not definition.formula
    is_numbered = is_identity or "SERIAL" in definition.data_type
    nulls_clash = migration.dialect_of(table) == "tsql" or is_required
    may_repeat = not kinds.isdisjoint(KEYS) and not is_numbered and (has_values or nulls_clash)
    may_not_fit = has_values and bool(kinds & {Kind.CHECK, Kind.FOREIGN_KEY})
    tests_more = any(
        each.kind == Kind.CHECK and ("null" in each.words or each.columns_in(table))
        for each in definition.constraints
    )
    if may_repeat or may_not_fit or tests_more or (is_required and definition.formula):
        finding.doubts.append("Whether the table's rows will meet its constraint is not known.")


def judge_omissions(migration: Migration, finding: Finding, table: Table) -> None:
    """Judge that each row needs a value for a column that nothing loaded knows of."""
    entity = migration.entity_of(table)
    finding.add_needs(inserters_of(migration.finder, entity))
    writers = writers_of(migration.finder, migration.ids_of(table))
    finding.suspect("{} may insert rows without it.", writers[~writers.have(Trait.STATEMENTS)])
    finding.rests_on(migration.ids_of(table), entity)
