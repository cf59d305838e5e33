"""What an ALTER, DROP or RENAME does, in one form for every dialect."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from sqlglot import exp

from lineage.formats.sql.dialects import Name, Qualified, Rules
from lineage.formats.sql.search_path import name_at
from lineage.formats.sql.trees import Statement

_HARMLESS_ACTIONS = (
    exp.AddConstraint,
    exp.AlterSet,
    exp.AddPartition,
    exp.DropPartition,
    exp.AlterIndex,
)
_HARMLESS_TO_DROP = ("CONSTRAINT", "INDEX", "KEY", "FOREIGN KEY", "CHECK")
_OBJECT_WORDS = {"TABLE", "VIEW", "MATERIALIZED", "SCHEMA", "DATABASE", "IF", "EXISTS", "ONLY"}


class Action(StrEnum):
    ADD = "add"
    DROP = "drop"
    RENAME = "rename"
    RETYPE = "change type"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Alteration:
    action: Action
    target: Qualified
    column: Name | None = None
    new_name: Qualified = ()  # a new table name may leave out the schema that stays
    definition: exp.Expr | None = None  # of a column, or only of its type
    kind: str = "TABLE"  # or SCHEMA, or ROUTINE
    cascades: bool = False
    is_optional: bool = False  # IF EXISTS


def alterations_of(statement: Statement, rules: Rules) -> list[Alteration]:
    tree = statement.tree
    if isinstance(tree, exp.Drop):
        kinds = {"SCHEMA": "SCHEMA", "DATABASE": "SCHEMA", "TABLE": "TABLE", "VIEW": "TABLE"}
        kind = kinds.get(str(tree.kind).split()[-1], "ROUTINE")
        flags = {
            "cascades": bool(tree.args.get("cascade")),
            "is_optional": bool(tree.args.get("exists")),
        }
        tables = (
            found for node in tree.args.get("tables") or [] if (found := node.find(exp.Table))
        )
        return [
            Alteration(Action.DROP, rules.parts_of(table), None, (), None, kind, **flags)
            for table in tables
        ]
    if isinstance(tree, exp.Alter) and isinstance(tree.this, exp.Table):
        target = rules.parts_of(tree.this)
        return [found for action in tree.actions for found in _of_action(action, target, rules)]
    return list(_from_words(statement, rules)) if tree is None and not statement.fault else []


def _of_action(action: exp.Expr, target: Qualified, rules: Rules) -> Iterator[Alteration]:
    if isinstance(action, exp.ColumnDef | exp.Schema):
        for column in action.expressions if isinstance(action, exp.Schema) else [action]:
            if isinstance(column, exp.ColumnDef):
                yield Alteration(Action.ADD, target, rules.name_of(column), definition=column)
    elif isinstance(action, exp.Drop) and action.kind in ("COLUMN", "COLUMNS"):
        is_optional = bool(action.args.get("exists"))
        for listed in action.args["tables"]:
            for column in listed.expressions or [listed]:
                yield Alteration(
                    Action.DROP, target, rules.name_of(column), is_optional=is_optional
                )
    elif isinstance(action, exp.Drop) and action.kind in _HARMLESS_TO_DROP:
        return
    elif isinstance(action, exp.RenameColumn):
        yield Alteration(
            Action.RENAME, target, rules.name_of(action.this), (rules.name_of(action.args["to"]),)
        )
    elif isinstance(action, exp.AlterRename):
        yield Alteration(Action.RENAME, target, new_name=rules.parts_of(action.this))
    elif isinstance(action, exp.AlterColumn):
        if data_type := action.args.get("dtype"):
            yield Alteration(
                Action.RETYPE, target, rules.name_of(action.this), definition=data_type
            )
    elif isinstance(action, exp.ModifyColumn):
        new = rules.name_of(action.this)
        old = rules.name_of(action.args.get("rename_from") or action.this)
        if action.this.args.get("kind"):
            yield Alteration(Action.RETYPE, target, old, definition=action.this)
        if old.key != new.key:
            yield Alteration(Action.RENAME, target, old, (new,))
    elif not isinstance(action, (*_HARMLESS_ACTIONS, exp.DropPrimaryKey, exp.Query)):
        yield Alteration(Action.UNKNOWN, target)


def _from_words(statement: Statement, rules: Rules) -> Iterator[Alteration]:
    """The forms that sqlglot does not parse."""
    tokens = statement.piece.tokens
    words = [token.word for token in tokens]
    if "SP_RENAME" in words:
        yield _renamed_by_procedure(statement, rules)
        return
    start = next((p for p in range(1, len(words)) if words[p] not in _OBJECT_WORDS), 0)
    target = name_at(tokens, start, rules)
    if words[0] == "RENAME":
        starts = [start, *(place + 1 for place, word in enumerate(words) if word == ",")]
        news = [place + 1 for place, word in enumerate(words) if word == "TO"]
        for old, new in zip(starts, news, strict=False):
            yield Alteration(
                Action.RENAME, name_at(tokens, old, rules), new_name=name_at(tokens, new, rules)
            )
    elif words[-3:-1] == ["SET", "SCHEMA"]:
        yield Alteration(
            Action.RENAME, target, new_name=(*name_at(tokens, len(words) - 1, rules), *target[-1:])
        )
    elif words[1] in ("SCHEMA", "DATABASE"):
        yield Alteration(
            Action.RENAME,
            target,
            new_name=name_at(tokens, words.index("TO") + 1, rules),
            kind="SCHEMA",
        )
    else:  # Oracle: DROP (a, b), or MODIFY (a type, b type)
        verb = next(place for place, word in enumerate(words) if word in ("DROP", "MODIFY"))
        first = verb + 1 + (words[verb + 1] == "(")
        depth = tokens[first].depth
        for place in [
            first,
            *(
                p + 1
                for p in range(first, len(words))
                if (words[p], tokens[p].depth) == (",", depth)
            ),
        ]:
            if words[verb] == "DROP" or words[place + 1 : place + 2] not in (
                ["NOT"],
                ["NULL"],
                ["DEFAULT"],
            ):
                action = Action.DROP if words[verb] == "DROP" else Action.RETYPE
                yield Alteration(action, target, next(iter(name_at(tokens, place, rules)), None))


def _renamed_by_procedure(statement: Statement, rules: Rules) -> Alteration:
    """T-SQL: EXEC sp_rename 'dbo.orders.total', 'amount', 'COLUMN'."""
    texts = [token.text[1:-1] for token in statement.piece.tokens if token.kind == "string"]
    old, new, kind = (*texts, "", "", "")[:3]
    parts = tuple(rules.spelled(a or b) for a, b in re.findall(r"\[([^\]]+)\]|([^.\[\]]+)", old))
    if kind.upper() == "COLUMN" and len(parts) > 1 and new:
        return Alteration(Action.RENAME, parts[:-1], parts[-1], (rules.spelled(new),))
    is_table = kind.upper() in ("", "OBJECT") and parts and new
    action = Action.RENAME if is_table else Action.UNKNOWN
    return Alteration(action, parts or (rules.spelled(old),), new_name=(rules.spelled(new),))
