"""The forms of ALTER TABLE that tie two tables together, or move all rows between them."""

from dataclasses import dataclass

from lineage.formats.sql.context import StatementContext
from lineage.formats.sql.dialects import QualifiedName
from lineage.formats.sql.model import Relation, Table
from lineage.formats.sql.objects import clauses
from lineage.formats.sql.objects.commands import MovesRows, Nothing, move_past
from lineage.formats.sql.objects.mirrors import (
    Tie,
    account_for,
    add_mirrors,
    copy_rows,
    remove_mirrors,
)
from lineage.formats.sql.parsing.parser import Command
from lineage.formats.sql.routines.syntax.stream import Stream, phrase

_VERSIONING = phrase(r"SET \( SYSTEM_VERSIONING|ADD VERSIONING")


@dataclass(frozen=True)
class OfTwoTables(MovesRows):
    first: QualifiedName
    second: QualifiedName

    def needs(self) -> list[QualifiedName]:
        return [self.first, self.second]


@dataclass(frozen=True)
class Attach(OfTwoTables):
    """Makes the first table a partition or a child of the second."""

    tie: Tie

    def apply(self, context: StatementContext) -> None:
        add_mirrors(context, context.table(self.first), [context.table(self.second)], self.tie)


@dataclass(frozen=True)
class Detach(OfTwoTables):
    def apply(self, context: StatementContext) -> None:
        child = context.table(self.first)
        parent = context.table(self.second)
        account_for(context, child, parent)
        ended = [mirror for mirror in child.mirrors if mirror.original is parent]
        remove_mirrors(child, ended)
        if any(mirror.tie == Tie.PARTITION for mirror in ended):  # it keeps its rows
            copy_rows(context, "detach", parent, child)

    def apply_in_routine(self, context: StatementContext) -> None:
        context.uses.tables |= dict.fromkeys(map(context.table, self.needs()))
        context.record_select(Relation())


@dataclass(frozen=True)
class Move(OfTwoTables):
    """Puts rows of the first table into the second."""

    def apply(self, context: StatementContext) -> None:
        source, target = map(context.table, self.needs())
        copy_rows(context, "move", source, target, must_be_alike=True)


@dataclass(frozen=True)
class Swap(OfTwoTables):
    """Gives each table the other's rows."""

    with_columns: bool = False

    def apply(self, context: StatementContext) -> None:
        first = context.table(self.first)
        second = context.table(self.second)
        if self.with_columns:
            _swap_columns(first, second)
        # Either table may be dropped next, and what it holds has then gone on into the other.
        copy_rows(context, "swap", first, second, must_be_alike=not self.with_columns)
        copy_rows(context, "swap", second, first, must_be_alike=not self.with_columns)


def _swap_columns(first: Table, second: Table) -> None:
    """Put the other's columns first in each table. It keeps its own, which earlier flows fill."""
    for table, columns in [(first, second.columns), (second, first.columns)]:
        copies = {column.name.key: table.column(column.name) for column in columns}
        for column, copy in zip(columns, copies.values(), strict=True):
            copy.is_declared |= column.is_declared
            copy.data_type = copy.data_type or column.data_type
        table.columns_by_key = copies | table.columns_by_key


@dataclass(frozen=True)
class KeepHistory(MovesRows):
    table: QualifiedName
    history: QualifiedName

    def needs(self) -> list[QualifiedName]:
        return [self.table, self.history]

    def apply(self, context: StatementContext) -> None:
        clauses.keep_history(context, context.table(self.table), self.history)


def alter_table(stream: Stream) -> Command | None:
    move_past(stream, "TABLE")
    stream.accept("ONLY")
    table = stream.qualified_name()
    if stream.has(",") and not stream.has("EXCHANGE"):  # it has further actions
        return None
    if stream.accept_phrase(_VERSIONING):
        # Turning it off leaves the history where it is.
        history = clauses.history_table(stream.without_query())
        return KeepHistory(table, history) if history else Nothing()
    command = _tie(stream, table) or _transfer(stream, table)
    stream.skip_until()  # the partition's bounds, and options
    return command


def _tie(stream: Stream, table: QualifiedName) -> Command | None:
    if stream.accept("INHERIT"):
        return Attach(table, stream.qualified_name(), Tie.CHILD)
    if stream.accept("NO", "INHERIT"):
        return Detach(table, stream.qualified_name())
    if stream.rules.name != "postgres":
        return None
    if stream.accept("ATTACH", "PARTITION"):
        return Attach(stream.qualified_name(), table, Tie.PARTITION)
    if stream.accept("DETACH", "PARTITION"):
        return Detach(stream.qualified_name(), table)
    return None


def _transfer(stream: Stream, table: QualifiedName) -> Command | None:
    if stream.accept("SWAP", "WITH"):
        return Swap(table, stream.qualified_name(), with_columns=True)
    match stream.peek():
        case "EXCHANGE":
            return Swap(table, _table_after(stream, "WITH"))
        case "SWITCH":
            return Move(table, _table_after(stream, "TO"))
        case "MOVE" if stream.has("TO") and stream.has("TABLE"):
            return Move(table, _table_after(stream, "TO"))
        case "ATTACH" | "REPLACE" | "APPEND" if stream.has("FROM"):
            return Move(_table_after(stream, "FROM"), table)
    return None


def _table_after(stream: Stream, word: str) -> QualifiedName:
    stream.skip_until(word)
    stream.expect(word)
    stream.accept("TABLE")
    return stream.qualified_name()


def exchange_tables(stream: Stream) -> Swap:
    """ClickHouse's `EXCHANGE TABLES a AND b`."""
    stream.expect("EXCHANGE", "TABLES")
    first = stream.qualified_name()
    stream.expect("AND")
    second = stream.qualified_name()
    if stream.accept("ON", "CLUSTER"):
        stream.advance()
    stream.expect_end()
    return Swap(first, second, with_columns=True)
