"""Reads what an ALTER, DROP or RENAME does, into one form for every dialect."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from sqlglot import exp

from lineage.formats.sql.dialects import DialectRules, Name, QualifiedName
from lineage.formats.sql.parser import Statement
from lineage.formats.sql.splitter import Span, name_at

_HARMLESS_ACTIONS = (
    exp.AddConstraint,
    exp.AlterSet,
    exp.AddPartition,
    exp.DropPartition,
    exp.AlterIndex,
    exp.DropPrimaryKey,
    exp.Query,  # of ALTER VIEW … AS, which is replayed as a definition
)
_HARMLESS_TO_DROP = ("CONSTRAINT", "INDEX", "KEY", "FOREIGN KEY", "CHECK")
_OBJECT_WORDS = {"TABLE", "VIEW", "MATERIALIZED", "SCHEMA", "DATABASE", "IF", "EXISTS", "ONLY"}
_DROPPED_KINDS = {"SCHEMA": "SCHEMA", "DATABASE": "SCHEMA", "TABLE": "TABLE", "VIEW": "TABLE"}


class Action(StrEnum):
    ADD = "add"
    DROP = "drop"
    RENAME = "rename"
    RETYPE = "change type"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Alteration:
    """One change to a schema, a routine, a table or, if `column` is set, a column of a table."""

    action: Action
    target: QualifiedName
    column: Name | None = None
    new_name: QualifiedName = ()  # a table's new name may leave out the schema, which then stays
    definition: exp.Expr | None = None  # of a column, or only of its type
    kind: str = "TABLE"  # of the target: TABLE (or view), SCHEMA or ROUTINE
    cascades: bool = False
    if_exists: bool = False


def alterations_of(statement: Statement, rules: DialectRules) -> list[Alteration]:
    """List the changes that a statement makes. There are none for another kind of statement."""
    tree = statement.tree
    if isinstance(tree, exp.Drop):
        return list(_from_drop(tree, rules))
    if isinstance(tree, exp.Alter) and isinstance(tree.this, exp.Table):
        target = rules.parts_of(tree.this)
        return [found for action in tree.actions for found in _from_action(action, target, rules)]
    if tree is None and not statement.error:
        return list(_from_tokens(statement.span, rules))
    return []


def _from_drop(drop: exp.Drop, rules: DialectRules) -> Iterator[Alteration]:
    for node in drop.args.get("tables") or []:
        if table := node.find(exp.Table):
            yield Alteration(
                Action.DROP,
                rules.parts_of(table),
                kind=_DROPPED_KINDS.get(str(drop.kind).split()[-1], "ROUTINE"),
                cascades=bool(drop.args.get("cascade")),
                if_exists=bool(drop.args.get("exists")),
            )


def _from_action(
    action: exp.Expr, target: QualifiedName, rules: DialectRules
) -> Iterator[Alteration]:
    """Read one action of an ALTER TABLE."""
    if isinstance(action, exp.ColumnDef | exp.Schema):
        columns = action.expressions if isinstance(action, exp.Schema) else [action]
        for column in columns:
            if isinstance(column, exp.ColumnDef):
                yield Alteration(Action.ADD, target, rules.name_of(column), definition=column)
    elif isinstance(action, exp.Drop) and action.kind in ("COLUMN", "COLUMNS"):
        if_exists = bool(action.args.get("exists"))
        for listed in action.args["tables"]:
            for column in listed.expressions or [listed]:
                yield Alteration(Action.DROP, target, rules.name_of(column), if_exists=if_exists)
    elif isinstance(action, exp.Drop) and action.kind in _HARMLESS_TO_DROP:
        return
    elif isinstance(action, exp.RenameColumn):
        old = rules.name_of(action.this)
        new = rules.name_of(action.args["to"])
        yield Alteration(Action.RENAME, target, old, new_name=(new,))
    elif isinstance(action, exp.AlterRename):
        yield Alteration(Action.RENAME, target, new_name=rules.parts_of(action.this))
    elif isinstance(action, exp.AlterColumn):
        if data_type := action.args.get("dtype"):
            name = rules.name_of(action.this)
            yield Alteration(Action.RETYPE, target, name, definition=data_type)
    elif isinstance(action, exp.ModifyColumn):
        new = rules.name_of(action.this)
        old = rules.name_of(action.args.get("rename_from") or action.this)
        if action.this.args.get("kind"):
            yield Alteration(Action.RETYPE, target, old, definition=action.this)
        if old.key != new.key:
            yield Alteration(Action.RENAME, target, old, new_name=(new,))
    elif not isinstance(action, _HARMLESS_ACTIONS):
        yield Alteration(Action.UNKNOWN, target)


def _from_tokens(span: Span, rules: DialectRules) -> Iterator[Alteration]:
    """Read the forms that sqlglot does not parse."""
    words = span.words()
    if "SP_RENAME" in words:
        yield _from_sp_rename(span, rules)
        return

    def name(position: int) -> QualifiedName:
        return name_at(span.tokens, position, rules)

    start = next((index for index in range(1, len(words)) if words[index] not in _OBJECT_WORDS), 0)
    target = name(start)
    if words[0] == "RENAME":
        old_starts = [start, *_positions_after(",", words)]
        for old, new in zip(old_starts, _positions_after("TO", words), strict=False):
            yield Alteration(Action.RENAME, name(old), new_name=name(new))
    elif words[-3:-1] == ["SET", "SCHEMA"]:
        schema = name(len(words) - 1)
        yield Alteration(Action.RENAME, target, new_name=(*schema, *target[-1:]))
    elif words[1] in ("SCHEMA", "DATABASE"):
        schema = name(words.index("TO") + 1)
        yield Alteration(Action.RENAME, target, new_name=schema, kind="SCHEMA")
    else:
        yield from _from_oracle_column_list(span, target, rules)


def _positions_after(word: str, words: list[str]) -> list[int]:
    return [position + 1 for position, other in enumerate(words) if other == word]


def _from_oracle_column_list(
    span: Span, target: QualifiedName, rules: DialectRules
) -> Iterator[Alteration]:
    """Read ALTER TABLE t DROP (a, b), or MODIFY (a type, b type)."""
    words = span.words()
    verb = next(position for position, word in enumerate(words) if word in ("DROP", "MODIFY"))
    action = Action.DROP if words[verb] == "DROP" else Action.RETYPE
    first = verb + 2 if words[verb + 1] == "(" else verb + 1
    starts = [first]
    for position in range(first, len(words)):
        if words[position] == "," and span.tokens[position].depth == span.tokens[first].depth:
            starts.append(position + 1)
    for start in starts:
        keeps_type = words[start + 1 : start + 2] in (["NOT"], ["NULL"], ["DEFAULT"])
        if action == Action.DROP or not keeps_type:
            name = name_at(span.tokens, start, rules)
            yield Alteration(action, target, name[0] if name else None)


def _from_sp_rename(span: Span, rules: DialectRules) -> Alteration:
    """Read T-SQL's EXEC sp_rename 'dbo.orders.total', 'amount', 'COLUMN'."""
    arguments = [token.text[1:-1] for token in span.tokens if token.kind == "string"]
    old, new, kind = [*arguments, "", "", ""][:3]
    parts = tuple(
        rules.sql_name(bracketed or bare)
        for bracketed, bare in re.findall(r"\[([^\]]+)\]|([^.\[\]]+)", old)
    )
    new_name = (rules.sql_name(new),)
    if kind.upper() == "COLUMN" and len(parts) > 1 and new:
        return Alteration(Action.RENAME, parts[:-1], parts[-1], new_name=new_name)
    if kind.upper() in ("", "OBJECT") and parts and new:
        return Alteration(Action.RENAME, parts, new_name=new_name)
    return Alteration(Action.UNKNOWN, parts or (rules.sql_name(old),), new_name=new_name)
