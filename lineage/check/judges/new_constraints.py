"""Judges adding keys, checks, indexes, defaults and policies."""

import re
from functools import partial

import numpy as np

from catalog.arrays import distinct_rows
from catalog.errors import quoted
from catalog.vocabulary import ConstraintKind as Kind
from lineage.check.findings import Finding
from lineage.check.judges.additions import judge_omissions
from lineage.check.judges.data import judge_other_rows
from lineage.check.judges.losses import judge_locked_table
from lineage.check.migration import Migration
from lineage.formats.sql.model import Column, Table
from lineage.formats.sql.schema.alterations import Action
from lineage.formats.sql.schema.constraint_claims import referenced_by
from lineage.formats.sql.schema.constraints import (
    CREATED_AS_INDEX,
    KEYS,
    RULES,
    Constraint,
    constraints_meant,
    constraints_on,
    fills_itself,
    fold,
    is_required,
    unique_sets,
)
from lineage.needs.dependents import Need, Needs, needs_of
from lineage.needs.traits import Trait
from lineage.needs.usage import inserters_of, readers_of, writers_of

# A column that such a statement writes may yet be left to its default.
_MAY_OMIT = re.compile(r"\bmerge\b|\bon\s+(conflict|duplicate)\b|[(,=]\s*default\b", re.IGNORECASE)
_REFUSES_NULLS = re.compile(r"\bnulls\s+not\s+distinct\b|\bmatch\s+full\b", re.IGNORECASE)


def note_on_table(migration: Migration, action: Action, table: Table) -> Finding:
    finding = migration.note(action, migration.entity_of(table))
    finding.has_impact = False
    return finding


def loads_omitting(migration: Migration, column: Column) -> tuple[Needs, Needs]:
    """The loads that give a column no value, and those that may have a statement which doesn't."""
    inserters = inserters_of(migration.finder, migration.entity_of(column.table))
    inputs = migration.finder.entering(migration.ids_of(column))
    fills = np.isin(inserters.holder, inputs.process[inputs.have(Trait.INSERTS | Trait.LOADS_FILE)])
    filling = inserters[fills]
    is_unsure = np.isin(filling.holder, migration.stored.matching(filling.holder, _MAY_OMIT))
    statements, _ = distinct_rows(filling.holder, filling.line)
    holders, counts = np.unique(filling.holder[statements], return_counts=True)
    is_unsure |= np.isin(filling.holder, holders[counts > 1]) | filling.have(Trait.SEVERAL_LINES)
    return inserters[~fills], filling[is_unsure]


def judge_new_constraint(
    migration: Migration, table: Table, given: Constraint, *, if_not_exists: bool = False
) -> None:
    if given.kind == Kind.FOREIGN_KEY:
        judge_new_reference(migration, table, given)
    if not migration.entity_of(table):
        return
    finding = note_on_table(migration, Action.ADD_CONSTRAINT, table)
    finding.assurance = "It refuses no row."
    columns = given.columns_in(table)
    is_taken = given.name and given.kind != Kind.POLICY and constraints_meant(table, given)
    if is_taken and if_not_exists:
        finding.assurance = "It exists already."
    elif is_taken:
        finding.doubts.append(f"The table has a {quoted(given.name)} already.")
    elif table.is_closed and set(given.columns) - {fold(column.name) for column in columns}:
        finding.doubts.append("The catalog lacks a column that it names.")
    elif given.kind == Kind.NOT_NULL and columns:
        _judge_new_requirement(migration, finding, columns[0])
    elif given.kind in RULES:
        _judge_new_rule(migration, finding, table, given)
    elif given.kind in (Kind.DEFAULT, Kind.GENERATED):
        _judge_new_default(migration, finding, table, given)
    elif given.kind == Kind.POLICY:
        judge_other_rows(migration, finding, table)
    elif given.kind == Kind.PUBLICATION and not any(c.kind in KEYS[:1] for c in table.constraints):
        sentence = "It has no primary key, so {} could no longer update it or delete from it."
        finding.suspect(sentence, writers_of(migration.finder, migration.ids_of(table)))


def _judge_new_default(
    migration: Migration, finding: Finding, table: Table, given: Constraint
) -> None:
    finding.assurance = "No load that is known leaves the column to its default for others to read."
    for column in given.columns_in(table):
        if fold(column.name) not in given.columns:
            continue
        migration.at_end.append(partial(_judge_default_under_rules, migration, finding, column))
        if not migration.entity_of(column):
            continue
        if given.kind == Kind.GENERATED and not column.is_generated:
            writers = writers_of(migration.finder, migration.ids_of(column))
            finding.suspect("{} gives it values of its own.", writers)
        elif given.kind == Kind.DEFAULT and len(
            readers_of(migration.finder, migration.ids_of(column))
        ):
            omitters, _ = loads_omitting(migration, column)
            finding.suspect("{} would fill it with other values, which others read.", omitters)


def _judge_default_under_rules(migration: Migration, finding: Finding, column: Column) -> None:
    """A key or a check that lets NULL pass may refuse the default that takes its place."""
    rules = constraints_on(column, *KEYS, Kind.FOREIGN_KEY, Kind.CHECK)
    if column.is_dropped or not rules or not fills_itself(column):
        return
    sentence = "{} may leave it to its default, which a key or check on it may refuse."
    for loads in loads_omitting(migration, column):
        finding.suspect(sentence, loads)
    finding.rests_on(migration.ids_of(column.table))


def _judge_new_requirement(migration: Migration, finding: Finding, column: Column) -> None:
    """Judge SET NOT NULL."""
    table = column.table
    judge_locked_table(migration, finding, table)
    if is_required(column):
        finding.assurance = "It is NOT NULL already."
        return
    finding.assurance = "The migration has filled it, and every load leaves a value in it."
    if column not in migration.filled:
        finding.doubts.append("Whether it holds a NULL is not known.")
    writers = writers_of(migration.finder, migration.ids_of(column))
    finding.suspect("{} may write NULL into it.", writers)

    def judge_unless_defaulted() -> None:
        if fills_itself(column) or column.is_dropped:
            return
        if migration.entity_of(column):
            finding.add_needs(loads_omitting(migration, column)[0])
            finding.rests_on(migration.ids_of(table), finding.entity)
        else:
            judge_omissions(migration, finding, table)

    migration.at_end.append(judge_unless_defaulted)


def _judge_new_rule(migration: Migration, finding: Finding, table: Table, rule: Constraint) -> None:
    """Judge a new key, foreign key or check."""
    columns = rule.columns_in(table)
    is_partial = bool(rule.words - {CREATED_AS_INDEX})
    if rule.kind == Kind.UNIQUE and any(key <= set(rule.columns) for key in unique_sets(table)):
        finding.assurance = "A key that the table has makes these columns unique already."
        return
    is_empty = [column in migration.made and column not in migration.written for column in columns]
    if rule.kind == Kind.CHECK:
        lets_nulls_pass = all(is_empty) and rule.words.isdisjoint(["null", "coalesce", "isnull"])
    else:
        is_tsql_key = rule.kind == Kind.UNIQUE and migration.dialect_of(table) == "tsql"
        nulls_clash = is_tsql_key and not is_partial
        nulls_clash |= bool(_REFUSES_NULLS.search(migration.place.statement))
        lets_nulls_pass = any(is_empty) and not nulls_clash
    if columns and lets_nulls_pass and rule.kind != Kind.PRIMARY_KEY:
        finding.assurance = "It is on a new column, which holds only NULL."
        return
    if rule.checks_old_rows:
        finding.doubts.append("Whether the table's rows meet it is not known.")
    finding.assurance = "It leaves the rows that are there alone, and nothing loaded adds any."
    writers = writers_of(migration.finder, migration.ids_of(table))
    finding.suspect("{} may write rows that do not meet it.", writers)
    finding.rests_on(migration.ids_of(table), finding.entity)


def judge_new_reference(migration: Migration, table: Table, key: Constraint) -> None:
    """Judge what a new foreign key does to the table that it refers to."""
    parent, *_ = referenced_by(migration.warehouse, key)
    if isinstance(parent, Column) or parent is table or not migration.entity_of(parent):
        return
    finder = migration.finder
    writers = writers_of(finder, migration.ids_of(parent))
    inputs = finder.entering(migration.ids_of(parent))
    remakers = needs_of(inputs.process[inputs.have(Trait.REBUILDS)], 0, Need.WRITES)
    removers = Needs.joined([writers[writers.have(Trait.DELETES)], remakers])
    if len(removers):
        finding = note_on_table(migration, Action.ADD_CONSTRAINT, parent)
        finding.suspect("{} takes rows from it, which the new foreign key may forbid.", removers)
