"""Judges changes to types, sequences and privileges, which the catalog has no entities for."""

import re

from catalog.arrays import ints
from catalog.vocabulary import ConstraintKind as Kind
from lineage.check.findings import MAY_BE_HIDDEN, Finding
from lineage.check.judges.data import judge_other_rows
from lineage.check.migration import Migration, written
from lineage.formats.sql.context import StatementContext
from lineage.formats.sql.model import Table
from lineage.formats.sql.routines.syntax.stream import Stream, UnreadableError
from lineage.formats.sql.schema.alterations import Action, Alteration
from lineage.formats.sql.schema.alterations.phrases import as_string_word
from lineage.formats.sql.schema.constraints import Constraint, fold
from lineage.needs.dependents import Need, needs_of
from lineage.needs.usage import users_of

# What comes before a name where a script defines or administers it, rather than uses it.
_DEFINES = r"(?:type|domain|sequence)\s+(?:if\s+(?:not\s+)?exists\s+)?(?:\S+\.)?[\"`\[]?"


def judge_named_object(migration: Migration, change: Alteration) -> None:
    """Judge dropping, renaming or altering a type, a domain or a sequence."""
    name = fold(change.target[-1])
    if change.kind == "OTHER":
        migration.doubt(change.action, f"What needs {written(change.target)} is not tracked.")
        return
    if name in migration.made_objects:
        return
    finding = migration.note(change.action)
    if migration.reader.restricted:
        finding.doubts.append(f"What uses {written(change.target)} is not known.")
        finding.doubts.append(MAY_BE_HIDDEN)
        return
    holders = constraints_naming(migration, name)
    if change.label:
        _judge_renamed_value(migration, finding, holders, change.label)
    elif change.action == Action.CHANGE:
        finding.doubts.append(
            f"What this does to the users of {written(change.target)} is not known."
        )
    else:
        _judge_loss(migration, finding, holders, change)


def constraints_naming(migration: Migration, name: str) -> list[tuple[Table, Constraint]]:
    """The types, defaults, checks and the like that name something now, after their tables."""
    words = {name, as_string_word(name)}
    for entity, _ in migration.stored.constraints_naming(*words):
        if migration.reader.can_see(entity):
            migration.warehouse.table_of(migration.resolver.stored(entity))
    return [
        (table, constraint)
        for table in migration.warehouse.tables
        if not table.is_dropped
        for constraint in table.constraints
        if words & constraint.words
        if constraint.kind == Kind.TYPE or all(fold(each.name) != name for each in table.columns)
    ]


def _judge_renamed_value(
    migration: Migration, finding: Finding, holders: list[tuple[Table, Constraint]], label: str
) -> None:
    columns = [
        column
        for table, constraint in holders
        if constraint.kind == Kind.TYPE
        for column in constraint.columns_in(table)
    ]
    entities = migration.ids_of(*columns)
    users = users_of(migration.finder, entities)
    quoted_label = f"'{label}'"
    naming = migration.stored.matching(users.holder, re.compile(re.escape(quoted_label)))
    finding.add_needs(needs_of(naming, 0, Need.NAMES))
    finding.suspect("{} uses a column of that type, and will find another value in it.", users)
    folded = quoted_label.casefold()
    others = migration.stored.processes_matching(folded, _outside_definition(folded))
    finding.suspect("{} has that value in its text.", needs_of(others, 0, Need.NAMES))
    tables = migration.ids_of(*(column.table for column in columns))
    finding.rests_on(entities, *tables)
    if not columns:
        finding.doubts.append("The catalog knows of no column of that type.")


def _outside_definition(label: str) -> str:
    """Match a statement that holds a label, other than one that lists an enum's values."""
    return rf"(?:\A|;)(?![^;]*?\bas\s+enum\b)[^;]*?{re.escape(label)}"


def _judge_loss(
    migration: Migration,
    finding: Finding,
    holders: list[tuple[Table, Constraint]],
    change: Alteration,
) -> None:
    name = fold(change.target[-1])
    if change.action == Action.DROP:
        tables = migration.ids_of(*(table for table, _ in holders))
        finding.certain.append(needs_of(tables, 0, Need.NAMES))
        if len(tables) < len(holders):
            finding.failures.append("A table that this migration makes uses it.")
    word = rf"(?<![\w$]){re.escape(name)}(?![\w$])"
    mentioning = migration.stored.processes_matching(name, word).tolist()
    defines = re.compile(_DEFINES + word)
    # The script that defines tables names it too, and their constraints have been judged.
    uses = re.compile(
        rf"(?:\A|;)(?![^;]*?\b(?:(?:create|alter)\s+(?:table|type|domain|sequence)|grant|comment"
        rf"|setval)\b)[^;]*?{word}"
    )
    codes = {each: migration.stored.code_of(each).casefold() for each in mentioning}
    users = [each for each, code in codes.items() if uses.search(code)]
    finding.suspect("{} has that name in its text.", needs_of(ints(users), 0, Need.NAMES))
    finding.assurance = "No column, default or statement that was loaded names it."
    if not holders and not any(map(defines.search, codes.values())):
        finding.doubts.append(f"The catalog knows nothing of {written(change.target)}.")
        if change.if_exists:
            migration.withdraw_if_made(finding, name)


def judge_revoke(migration: Migration, context: StatementContext) -> None:
    """Who runs which script is not known, so any user of a table may be the one that loses it."""
    stream = Stream.of(context.statement.span, context.rules)
    try:
        stream.until("ON")
        stream.expect("ON")
        stream.accept_any("TABLE", "VIEW") or stream.accept("OBJECT", ":", ":")
        items = stream.until("FROM", "TO").items()
        names = [item.qualified_name() for item in items]
    except UnreadableError:
        items = []
    if items and all(item.is_done or item.at("(") for item in items):
        for name in names:
            table = migration.find_table(context, name, Action.REVOKE)
            if table and (entity := migration.entity_of(table)):
                judge_other_rows(migration, migration.note(Action.REVOKE, entity), table)
    elif not any(each.text.casefold() in migration.made_objects for each in stream.tokens):
        migration.doubt(Action.REVOKE, "What counts on that privilege is not known.")
