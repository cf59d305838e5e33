"""Judges the routines that a migration defines, against the tables as it leaves them."""

import re

from catalog.arrays import ints
from catalog.errors import quoted
from catalog.gaps import ANY, Gap
from lineage.check.findings import Finding
from lineage.check.migration import Migration
from lineage.formats.sql.model import Flow
from lineage.formats.sql.replay import Replay
from lineage.formats.sql.routines.model import Routine
from lineage.formats.sql.schema.alterations import Action
from lineage.formats.sql.schema.constraints import fills_itself, fold, is_required
from lineage.needs.dependents import Need, needs_of

_NO_SUCH_COLUMN = re.compile(r"has (a|no) column")
_FIELD_OF_ROW = re.compile(r"\b(?:new|old)\s*\.\s*\"?(\w+)")


def judge_bodies(migration: Migration, replay: Replay) -> None:
    changes_tables = migration.lost_names or migration.changed_names
    for routine, place in migration.routines.items():
        if not routine.is_living or not (changes_tables or routine.node):
            continue
        flows = replay.flows_of(routine)
        failures = _failures(migration, routine, flows)
        doubts = _doubts(migration, routine, flows)
        if routine.node and not (failures or routine.is_stored):  # it takes a working one's place
            doubts += [text for _, text in routine.warnings if _NO_SUCH_COLUMN.search(text)]
        if failures or doubts:
            entity = routine.node.id if routine.node else 0
            finding = migration.note(Action.REPLACE if entity else Action.ADD, entity, place)
            _note(finding, failures, doubts)


def _note(finding: Finding, failures: list[str], doubts: list[str]) -> None:
    finding.has_impact = False
    finding.failures += failures
    finding.doubts += doubts
    if failures and finding.entity:
        finding.certain.append(needs_of(ints([finding.entity]), finding.entity, Need.STILL_NEEDS))


def _failures(migration: Migration, routine: Routine, flows: list[Flow]) -> list[str]:
    missing = {word for _, text in routine.warnings for word in missing_names(text)}
    missing |= {name for gap in routine.gaps if gap.is_latent for *_, name in gap.tables}
    failures = []
    for flow in flows:
        for table in [*flow.uses.tables, *filter(None, [flow.target])]:
            if not migration.is_known(table):
                missing.add(fold(table.parts[-1]))
        if flow.kind == "insert" and flow.target and flow.uses.is_complete:
            given = {column for column, _ in flow.assignments}
            failures += [
                f"It gives no value for {quoted(column.name.text)}, which needs one."
                for column in flow.target.columns
                if column in migration.made and column not in given
                if is_required(column) and not fills_itself(column)
            ]
    lost = sorted(missing & migration.lost_names)
    return failures + [
        f"It uses {quoted(name)}, which this migration drops or renames." for name in lost
    ]


def missing_names(warning: str) -> list[str]:
    """The last name that a warning quotes, which is that of a column that was not found."""
    names = re.findall('[“"]([^”"]*)[”"]', warning)
    return [name.casefold().rpartition(".")[2] for name in names[-1:]]


def _doubts(migration: Migration, routine: Routine, flows: list[Flow]) -> list[str]:
    doubts = [gap.reason for gap in routine.gaps if not gap.is_latent and _touches(migration, gap)]
    if routine.table is None:  # a trigger's function is not read with its table
        fields = migration.lost_names.intersection(_FIELD_OF_ROW.findall(routine.text.casefold()))
        doubts += [f"It may still use the column {quoted(name)}." for name in sorted(fields)]
    for flow in flows:
        counted = {*flow.uses.by_position, flow.target if flow.fills_by_position else None}
        doubts += [
            f"It counts on the positions of the columns of {quoted(str(table))}, which change."
            for table in counted
            if table in migration.reshaped
        ]
    return doubts


def _touches(migration: Migration, gap: Gap) -> bool:
    tables = {name[-1] for name in gap.tables}
    if not (tables & migration.changed_names or any(ANY in name for name in tables)):
        return False
    return ANY in gap.columns or not migration.lost_names.isdisjoint([*gap.columns, *tables])
