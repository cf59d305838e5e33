"""The clauses of a CREATE that tie a table to another dataset.

They are read from the tokens, since sqlglot parses only some of them.
"""

from dataclasses import replace

from lineage.formats.sql.context import StatementContext
from lineage.formats.sql.dialects import QualifiedName
from lineage.formats.sql.model import Table
from lineage.formats.sql.objects import external, files
from lineage.formats.sql.objects.commands import at_text, options, text
from lineage.formats.sql.objects.mirrors import Tie, add_mirrors, copy_rows, remove_mirrors
from lineage.formats.sql.routines.syntax.stream import Stream, UnreadableError

_KEYWORDS = frozenset({
    "INHERITS", "PARTITION", "HISTORY_TABLE", "TO", "ENGINE", "EXTERNAL", "FOREIGN", "USING"
})  # fmt: skip
_OF_FILES = (("ORGANIZATION", "EXTERNAL"), ("USING", "CSV"), ("USING", "JSON"))


def link_created(context: StatementContext, table: Table) -> None:
    """Replace the ties of a table that the statement has just created."""
    remove_mirrors(table, [each for each in table.mirrors if each.tie != Tie.HISTORY])
    span = context.statement.span
    if table.is_view and context.rules.name != "clickhouse":
        return
    if _KEYWORDS.isdisjoint(span.words()):
        return
    stream = Stream.of(span, context.rules)
    try:
        _link(context, table, stream.until("SELECT"))
    except UnreadableError as error:
        context.uses.warn(f"What this table is tied to is not understood. {error}")


def _link(context: StatementContext, table: Table, stream: Stream) -> None:
    modifiers = stream.until("TABLE", "VIEW").words
    if parents := _after(stream, "INHERITS", "("):
        parents.position -= 1
        for item in parents.bracketed().items():
            add_mirrors(context, table, [context.table(item.qualified_name())], Tie.CHILD)
    if parent := _after(stream, "PARTITION", "OF"):
        add_mirrors(context, table, [context.table(parent.qualified_name())], Tie.PARTITION)
    if history := history_table(stream):
        keep_history(context, table, history)
    if context.rules.name == "clickhouse":
        _link_in_clickhouse(context, table, stream)
    elif "FOREIGN" in modifiers and (server := _after(stream, "SERVER")):
        external.link_foreign_table(context, table, server)
    elif "EXTERNAL" in modifiers or any(_after(stream, *words) for words in _OF_FILES):
        external.link_files(context, table, files.locations_in(stream), is_by_name=True)


def _after(stream: Stream, *words: str) -> Stream | None:
    """Return what follows some words that stand outside parentheses, if they do."""
    rest = replace(stream)
    while not rest.is_done:
        rest.position = rest.find(words[:1])
        if rest.accept(*words):
            return rest
        rest.position += 1
    return None


def history_table(stream: Stream) -> QualifiedName:
    """Return the name after SQL Server's HISTORY_TABLE or Db2's HISTORY TABLE, if there is one."""
    if "SYSTEM_VERSIONING" in stream.words and (
        value := next(options(stream, "HISTORY_TABLE"), None)
    ):
        return value.qualified_name()
    value = _after(stream, "USE", "HISTORY", "TABLE")
    return value.qualified_name() if value else ()


def keep_history(context: StatementContext, table: Table, name: QualifiedName) -> None:
    """Tie a history table to its table. SQL Server makes it if it does not exist."""
    history = context.table(name)
    if not history.is_closed and history.node is None:
        history.is_declared = True
    add_mirrors(context, history, [table], Tie.HISTORY)


def _link_in_clickhouse(context: StatementContext, table: Table, stream: Stream) -> None:
    if table.is_view:
        if target := _after(stream, "TO"):
            copy_rows(context, "insert", table, context.table(target.qualified_name()))
        return
    engine = _after(stream, "ENGINE", "=") or _after(stream, "ENGINE")
    if not engine or not (word := engine.accept_any("DISTRIBUTED", "BUFFER")):
        return
    arguments = engine.bracketed().items()
    if name := _table_in(arguments[1:] if word == "DISTRIBUTED" else arguments):
        original = context.table(tuple(map(context.rules.stored_name, name)))
        add_mirrors(context, table, [original], Tie.SYNONYM)


def _table_in(arguments: list[Stream]) -> list[str]:
    """Read an engine's arguments `database, table`. The first may be `currentDatabase()`."""
    constants = [each for each in arguments[:2] if not each.has("(")]
    return [
        name for each in constants if (name := text(each) if at_text(each) else each.name().text)
    ]
