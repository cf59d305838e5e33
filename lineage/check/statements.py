"""Goes through a migration in order. Each statement is judged, harmless by a list, or unknown."""

import re
from dataclasses import replace

from sqlglot import exp

from catalog.gaps import Cause
from catalog.vocabulary import ConstraintKind
from lineage.check.findings import MAY_BE_HIDDEN, Place
from lineage.check.judges import columns, constraints, data, datasets, new_constraints, objects
from lineage.check.migration import Migration, written
from lineage.formats.sql.alterations import Action, Alteration, alterations_in
from lineage.formats.sql.altering import alter, as_constraint_rename
from lineage.formats.sql.constraints import fills_itself, fold
from lineage.formats.sql.context import StatementContext
from lineage.formats.sql.model import Flow, Script, Table
from lineage.formats.sql.order import Step
from lineage.formats.sql.outline import outline_of
from lineage.formats.sql.parser import excerpt_of
from lineage.formats.sql.replay import Replay
from lineage.formats.sql.splitter import name_at
from lineage.formats.sql.statements import passages

# Of the statements that bear on no lineage, these take nothing away either.
_HARMLESS = re.compile(
    r"(GRANT|BEGIN|START|COMMIT|END|SAVEPOINT|SAVE|RELEASE|SET|RESET|USE|ANALY[SZ]E|VACUUM|CLUSTER"
    r"|REINDEX|LOCK|UNLOCK|SHOW|DESCRIBE|DESC|EXPLAIN|PRINT|CHECKPOINT|OPTIMIZE|MSCK|COMMENT|NOTIFY"
    r"|FLUSH|PRAGMA|DISCARD|EXIT|SELECT|UPDATE STATISTICS|ALTER SESSION|CREATE(?! OR| EVENT))\b"
    r"|ALTER .* OWNER TO \S+$|ALTER DEFAULT PRIVILEGES .* GRANT "
    r"|(EXEC(UTE)? )?(SYS \. )?SP_((ADD|UPDATE|DROP)EXTENDEDPROPERTY|REFRESH(VIEW|SQLMODULE))\b"
)
_HARMLESS_FUNCTIONS = re.compile(
    r"setval|nextval|currval|set_config|current_setting|pg_(sleep|notify|get_\w+|(try_)?advisory_\w+)"
)
_CREATES_OBJECT = re.compile(r"CREATE (TYPE|DOMAIN|SEQUENCE|SCHEMA)( IF NOT EXISTS)?(?= )")
_DROPS_DATASET = re.compile(r"DROP( PUBLIC)? (SYNONYM|STREAM|STAGE)( IF EXISTS)?(?= )")
_REPLACES = re.compile(r"CREATE OR (REPLACE|ALTER)\b|ALTER\b|REPLACE (TABLE|VIEW)")
_WRITES = ("insert", "update", "delete", "merge", "copy")


class Walk:
    """Replays a migration on the warehouse, and calls a judge before each change."""

    def __init__(self, migration: Migration) -> None:
        self._migration = migration
        self.replay = Replay(migration.warehouse, self._run_step)
        self.statement_count = 0

    def run(self, scripts: list[Script]) -> None:
        rules = self._migration.warehouse.rules
        for passage in passages(scripts, rules, keeps_harmless=True):
            for statement in passage.statements:
                self.statement_count += 1
                self._run_step(Step(passage.script, statement, outline_of(statement, rules)))

    def _run_step(self, step: Step) -> None:
        migration = self._migration
        statement = step.statement
        span = statement.span
        migration.place = Place(step.script.name, span.line, span.text, migration.place.number + 1)
        context = self.replay.context_of(step)
        if found := _CREATES_OBJECT.match(span.opening):
            name = name_at(span.tokens, found[0].count(" ") + 1, context.rules)
            migration.made_objects.update(map(fold, name[-1:]))
        if changes := alterations_in(span, context.rules):
            for change in changes:
                _judge_alteration(migration, context, change)
        elif span.tokens[0].word in ("REVOKE", "DENY"):
            objects.judge_revoke(migration, context)
        elif statement.is_harmless:
            _judge_harmless(migration, context)
        elif statement.command and statement.tree is None:
            self._run_command(step, context)
        else:
            self._run_sql(step, context)

    def _run_command(self, step: Step, context: StatementContext) -> None:
        """Judge a statement that has a reader of its own, such as one for synonyms or streams."""
        migration = self._migration
        span = step.statement.span
        if found := _DROPS_DATASET.match(span.opening):
            name = name_at(span.tokens, found[0].count(" ") + 1, context.rules)
            drop = Alteration(Action.DROP, name, if_exists=bool(found[3]))
            _judge_alteration(migration, context, drop)
        elif span.opening.startswith("ALTER TABLE") and step.outline.needs:
            for name in step.outline.needs:
                _judge_alteration(migration, context, Alteration(Action.CHANGE, name))
            self._replay(step)
        elif step.outline.creates:
            self._run_sql(step, context)
        elif self._replay(step) is not None:
            _judge_harmless(migration, context)

    def _run_sql(self, step: Step, context: StatementContext) -> None:
        migration = self._migration
        tree = step.statement.tree
        names = list(step.outline.creates)
        if isinstance(tree, exp.Alter) and not step.outline.alterations:
            names = [context.table_name(tree.this)]
        existing = {name: context.find_table(name) for name in names}
        if tree and tree.args.get("exists") and any(map(_is_defined, existing.values())):
            return
        former_columns = {}
        for name, table in existing.items():
            if _judge_redefinition(migration, context, name, table) and table:
                former_columns[name] = table.columns
        flows = self._replay(step)
        for name in names:
            if (table := context.find_table(name)) and table.is_declared:
                _note_definition(migration, context, table, former_columns.get(name))
        for flow in flows or []:
            _judge_flow(migration, context, flow)
        if flows is not None and isinstance(tree, exp.Query):
            _judge_unknown_calls(migration, tree)

    def _replay(self, step: Step) -> list[Flow] | None:
        """Replay a step and return its flows. If it is not wholly understood, note a doubt."""
        migration = self._migration
        script = step.script
        errors, warnings, gaps = len(script.errors), len(script.warnings), len(script.gaps)
        first_flow = len(self.replay.flows)
        self.replay.run_step(step)
        reasons = [message for _, message in script.errors[errors:]]
        is_understood = not reasons
        reasons += [message for _, message in script.warnings[warnings:]]
        reasons += [
            gap.reason
            for gap in script.gaps[gaps:]
            if gap.cause not in (Cause.UNRESOLVED, Cause.UNDEFINED_TABLE) and not gap.is_latent
        ]
        if reasons:
            migration.note(Action.UNKNOWN).doubts.extend(dict.fromkeys(reasons))
        return self.replay.flows[first_flow:] if is_understood else None


def _is_defined(table: Table | None) -> bool:
    return table is not None and table.is_closed


def _judge_harmless(migration: Migration, context: StatementContext) -> None:
    span = context.statement.span
    if span.tokens[0].word in ("ROLLBACK", "ABORT"):
        if not migration.is_conditional and (migration.findings or migration.made):
            migration.doubt(Action.UNKNOWN, "What this undoes of the migration is not followed.")
    elif not _HARMLESS.match(span.opening):
        migration.doubt(Action.UNKNOWN, f"What {excerpt_of(span)} may break is not known.")


def _judge_alteration(migration: Migration, context: StatementContext, change: Alteration) -> None:
    """Judge one change, and then apply it."""
    if change.action in (Action.NONE, Action.REFRESH):
        return
    if change.action == Action.UNKNOWN:
        migration.doubt(Action.UNKNOWN, "What this statement alters is not understood.")
        return
    if _renames_constraint(migration, context, change):
        change = as_constraint_rename(change)
    migration.changed_names.add(fold(change.target[-1]))
    table = context.find_table(change.target) if change.kind == "TABLE" else None
    is_new = bool(table and change.column and not table.find(change.column))
    if change.constraint:
        given = replace(change.constraint, search_path=context.statement.search_path)
        constraints.judge_constraint(migration, context, change, given)
    elif change.kind == "SCHEMA":
        datasets.judge_schema(migration, change)
    elif change.kind != "TABLE":
        objects.judge_named_object(migration, change)
    elif change.action == Action.DROP and not change.column:
        datasets.judge_drop(migration, context, change)
    elif change.action == Action.RENAME and not change.column:
        datasets.judge_rename(migration, context, change)
    elif found := migration.find_table(context, change.target, change.action):
        if change.column:
            columns.judge_column(migration, found, change.column, change)
        elif change.action == Action.TRUNCATE:
            data.judge_lost_rows(migration, change.action, found)
        elif entity := migration.entity_of(found):
            data.judge_other_rows(migration, migration.note(change.action, entity), found)

    known = list(table.constraints) if table else []
    alter(context, change)
    if table is None:
        return
    _note_foreign_keys(migration, table, known, are_judged=bool(change.constraint))
    if change.action == Action.DROP and not change.column:
        table.is_dropped = True  # also if its schema was only guessed
    elif change.action == Action.ADD and is_new and change.column:
        column = table.column(change.column)
        migration.made.add(column)
        if fills_itself(column):
            migration.written.add(column)
            migration.filled.add(column)


def _renames_constraint(
    migration: Migration, context: StatementContext, change: Alteration
) -> bool:
    is_rename = change.action == Action.RENAME and change.kind == "TABLE" and not change.column
    if not is_rename or context.rules.name != "tsql" or context.find_table(change.target):
        return False
    name = fold(change.target[-1])
    constraints.load_holders(migration, name)
    return bool(migration.warehouse.holders[name])


def _note_foreign_keys(
    migration: Migration, table: Table, known: list[object], *, are_judged: bool = False
) -> None:
    for constraint in table.constraints:
        if constraint.kind == ConstraintKind.FOREIGN_KEY and constraint not in known:
            migration.foreign_keys.append((table, constraint))
            if not are_judged:
                new_constraints.judge_new_reference(migration, table, constraint)


def _judge_redefinition(migration, context, name, table) -> bool:
    """Judge a CREATE before it is replayed. Tell whether it takes the place of `table`."""
    span = context.statement.span
    replaces = bool(_REPLACES.match(span.opening))
    if table is None or not migration.is_known(table):
        if replaces and migration.reader.restricted:
            migration.doubt(Action.UNKNOWN, MAY_BE_HIDDEN)
        elif replaces and len(migration.warehouse.matching(name)) > 1:
            migration.find_table(context, name, Action.REPLACE)
        return False
    is_temporary = table.is_temporary or bool({"TEMP", "TEMPORARY"} & set(span.words()[:5]))
    full_name = migration.warehouse.full_names(name, context.statement.search_path)[0]
    is_elsewhere = table not in migration.warehouse.matching(full_name)
    if is_temporary or (is_elsewhere and not replaces):
        return False
    entity = migration.entity_of(table)
    if not replaces and table.is_closed and not migration.is_conditional:
        migration.doubt(Action.ADD, f"{written(name)} exists already.", entity).has_impact = False
    migration.vacate(table, name, context.statement.search_path)
    if "view" in table.type.lower() and not migration.is_conditional:
        migration.retire(entity)
    migration.changed_names.add(fold(name[-1]))
    return replaces


def _note_definition(migration, context, table, former_columns) -> None:
    """Note a table or view that a statement has just defined."""
    migration.made.add(table)
    migration.made_objects.add(fold(table.parts[-1]))
    _note_foreign_keys(migration, table, [])
    only_grows = migration.behaviour_of(table).views_only_grow and table.type == "View"
    if former_columns and only_grows and table.is_closed:
        names = [fold(column.name) for column in table.columns[: len(former_columns)]]
        if names != [fold(column.name) for column in former_columns]:
            node = migration.warehouse.origins.get(table)
            finding = migration.note(Action.REPLACE, node.id if node else 0)
            reason = (
                "The database lets OR REPLACE only add columns at the end. Drop the view first."
            )
            finding.failures.append(reason)


def _judge_flow(migration: Migration, context: StatementContext, flow: Flow) -> None:
    for used in [*flow.uses.tables, *filter(None, [flow.target])]:
        if not migration.is_known(used) and fold(used.parts[-1]) in migration.lost_names:
            reason = f"This migration has dropped or renamed {written(used.parts[-1:])} by then."
            migration.note(Action.UNKNOWN).failures.append(reason)
            return
    table = flow.target
    if table is None:
        return
    if flow.kind == "view":
        migration.views[table] = flow
        migration.view_texts[flow] = context.statement.span
    elif flow.kind == "partition" and (entity := migration.entity_of(table)):
        finding = migration.note(Action.ADD, entity)
        finding.has_impact = False
        finding.assurance = "It gets a new part, which is empty."
    elif flow.kind in _WRITES:
        only_adds = flow.kind == "insert" and not migration.reader.restricted
        only_adds &= not {"UPDATE", "REPLACE", "OVERWRITE"} & set(context.statement.span.words())
        if migration.is_known(table):
            data.judge_write(migration, context.statement, flow, table)
        elif not only_adds:
            reason = f"The catalog has no table {written(table.parts)}, or has several."
            migration.doubt_missing(Action.UPDATE, reason)


def _judge_unknown_calls(migration: Migration, query: exp.Expr) -> None:
    """A migration runs a query only for what its functions do."""
    for name in {call.name.casefold() for call in query.find_all(exp.Anonymous)}:
        if not _HARMLESS_FUNCTIONS.fullmatch(name) and name not in migration.followed_calls:
            migration.doubt_missing(Action.UNKNOWN, f"What the function {name} does is not known.")
