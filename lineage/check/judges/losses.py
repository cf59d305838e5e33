"""What holds for any column or dataset that a migration takes away."""

import re
from collections.abc import Callable

import numpy as np

from catalog.arrays import Mask
from catalog.vocabulary import ConstraintKind as Kind
from lineage.check.findings import Finding
from lineage.check.migration import Migration
from lineage.formats.sql.model import Column, Flow, Table
from lineage.formats.sql.schema.constraint_claims import referenced_by
from lineage.formats.sql.schema.constraints import CREATED_AS_INDEX, fold
from lineage.needs.dependents import Need, Needs, constraints_on, needs_of
from lineage.needs.index import CONSTRAINT_KINDS
from lineage.needs.traits import Trait

# PostgreSQL ties a rule or such a routine to all that it reads and writes, as it does a view.
_IS_KEPT_PARSED = re.compile(
    r"\Acreate\s+(or\s+replace\s+)?(rule\b|(function|procedure)\b.*?\bbegin\s+atomic\b)",
    re.IGNORECASE | re.DOTALL,
)


def are_obstacles(migration: Migration, table: Table, needs: Needs) -> Mask:
    """Mark the needs for whose sake the database refuses a statement."""
    is_obstacle = needs.are(Need.CONSTRAINT, Need.FORMULA)
    if migration.behaviour_of(table).views_hold_on:
        state = migration.reader.state
        is_of_view = migration.finder.is_view(needs.holder) | needs.have(Trait.TRIGGER)
        is_parsed = np.isin(needs.holder, migration.stored.matching(needs.holder, _IS_KEPT_PARSED))
        is_direct = state.rolls_up_to[needs.needed] == migration.entity_of(table)
        is_obstacle |= (is_of_view | is_parsed) & is_direct
    return is_obstacle


def of_kinds(needs: Needs, *kinds: Kind) -> Mask:
    numbers = [CONSTRAINT_KINDS.index(kind) for kind in kinds]
    return needs.are(Need.CONSTRAINT) & np.isin(needs.constraint_kind, numbers)


def referring_keys(migration: Migration, *subjects: Table | Column) -> Needs:
    """The stored foreign keys that refer to these tables or columns."""
    needs = constraints_on(migration.finder, migration.ids_of(*subjects))
    return needs[of_kinds(needs, Kind.FOREIGN_KEY)]


def judge_own_dependents(
    migration: Migration,
    finding: Callable[[], Finding],
    subject: Table | Column,
    *,
    is_rename: bool = False,
    dropped_too: frozenset[str] = frozenset(),
) -> None:
    """Judge the views and foreign keys that the migration itself has made on a column or table."""
    table = subject.table if isinstance(subject, Column) else subject
    behaviour = migration.behaviour_of(table)
    if is_rename and behaviour.views_follow_renames:
        return
    flows = [
        flow
        for view, flow in migration.views.items()
        if fold(view.parts[-1]) not in dropped_too
        if migration.has_view(flow) and _uses(flow, subject, behaviour.views_bind_late)
    ]
    keys = [
        (holder, key)
        for holder, key in migration.foreign_keys
        if not is_rename and holder is not subject and not holder.is_dropped
        if fold(holder.parts[-1]) not in dropped_too
        if key in holder.constraints and subject in referenced_by(migration.warehouse, key)
    ]
    if not (flows or keys):
        return
    noted = finding()
    if keys:
        noted.failures.append("A foreign key that this migration adds refers to it.")

    def judge_views() -> None:
        for flow in flows:
            if behaviour.views_hold_on or migration.has_view(flow):
                _note_own_view(migration, noted, flow, migration.entity_of(subject))

    migration.at_end.append(judge_views)


def _uses(flow: Flow, subject: Table | Column, binds_late: bool) -> bool:
    uses = flow.uses
    is_starred = subject in uses.starred and not binds_late
    return is_starred or subject in uses.named or subject in uses.tables


def _note_own_view(migration: Migration, finding: Finding, flow: Flow, needed: int) -> None:
    reason = "A view that this migration makes reads it."
    if reason not in finding.failures:
        finding.failures.append(reason)
    node = migration.warehouse.origins.get(flow.target) if flow.target else None
    if node and needed:
        finding.certain.append(needs_of(np.array([node.id]), needed, Need.READS))


def judge_locked_table(migration: Migration, finding: Finding, table: Table) -> None:
    """DuckDB alters little of a table that has an index, or that a foreign key refers to."""
    if not migration.behaviour_of(table).locks_indexed_tables:
        return
    if any(CREATED_AS_INDEX in constraint.words for constraint in table.constraints):
        finding.failures.append("The database refuses this while the table has an index.")
    keys = referring_keys(migration, table)
    finding.add_needs(keys, np.ones(len(keys), np.bool_))
