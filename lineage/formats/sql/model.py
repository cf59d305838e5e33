"""What SQL is read into: tables, the values that queries make of them, and flows between them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from sqlglot import exp

from lineage.formats.resolver import EntityNode
from lineage.formats.sql.dialects import Name, Qualified, pick_named


@dataclass(eq=False)
class Column:
    table: "Table" = field(repr=False)
    name: Name
    place: EntityNode | None = None
    data_type: str = ""
    comment: str = ""
    is_declared: bool = False
    is_dropped: bool = False
    is_generated: bool = False  # an INSERT without a list of columns passes it over


@dataclass(eq=False)
class Table:
    parts: Qualified
    place: EntityNode | None = None
    type: str = "Table"
    comment: str = ""
    is_declared: bool = False
    is_closed: bool = False  # it has no columns but the known ones
    is_dropped: bool = False
    known: dict[str, Column] = field(default_factory=dict)  # by key, in their order
    copies: tuple["Table", ...] = ()  # open tables that it takes by `*`
    contents: "Relation | None" = None  # of a temporary table, which is read through

    @property
    def columns(self) -> list[Column]:
        return [column for column in self.known.values() if not column.is_dropped]

    @property
    def is_view(self) -> bool:
        return self.type.endswith("View")

    def find(self, name: Name) -> Column | None:
        column = self.known.get(name.key) or pick_named(name, ((c.name, c) for c in self.columns))
        return column if column and not column.is_dropped else None

    def column(self, name: Name) -> Column:
        """Made if it is new."""
        column = self.find(name) or self.known.pop(name.key, None) or Column(self, name)
        column.is_dropped = False
        return self.known.setdefault(column.name.key, column)

    def as_relation(self) -> "Relation":
        if self.contents is not None:
            return self.contents
        return Relation(tuple(map(Value.of, self.columns)), open=() if self.is_closed else (self,))

    def __str__(self) -> str:
        return ".".join(part.text for part in self.parts)


@dataclass(frozen=True, slots=True)
class Value:
    """One column of a query's result."""

    name: Name = Name("", "")  # noqa: RUF009 - it is frozen
    direct: Mapping[Column, exp.Expr | None] = field(default_factory=dict)  # with the expression
    indirect: frozenset[Column] = frozenset()
    unnamed: frozenset[Column] = frozenset()  # what came this far without being named

    @classmethod
    def of(cls, column: Column) -> "Value":
        return cls(column.name, {column: None}, unnamed=frozenset([column]))

    @property
    def origins(self) -> frozenset[Column]:
        return self.indirect.union(self.direct)

    def called(self, name: Name) -> "Value":
        return replace(self, name=name)

    def decided_by(self, columns: Iterable[Column]) -> "Value":
        return replace(self, indirect=self.indirect.union(columns))


def united(values: Iterable[Value]) -> Value:
    """Under the first one's name."""
    first, *others = list(values) or [Value()]
    direct = dict(first.direct)
    for other in others:
        direct |= {column: how or direct.get(column) for column, how in other.direct.items()}
    indirect = first.indirect.union(*(other.indirect for other in others))
    return Value(first.name, direct, indirect, first.unnamed.union(*(o.unnamed for o in others)))


@dataclass(frozen=True)
class Relation:
    columns: tuple[Value, ...] = ()
    filters: frozenset[Column] = frozenset()  # what decides which rows it has
    open: tuple[Table, ...] = ()  # it also has whatever columns these have
    any_other: Value | None = None  # a function's result has columns that SQL does not list

    @cached_property
    def _by_key(self) -> dict[str, Value]:
        return {value.name.key: value for value in reversed(self.columns)}

    def find(self, name: Name) -> Value | None:
        found = self._by_key.get(name.key) or pick_named(name, ((v.name, v) for v in self.columns))
        mentioned = (Value.of(column) for table in self.open if (column := table.find(name)))
        return found or next(mentioned, None)

    def renamed(self, names: list[Name]) -> "Relation":
        if not names:
            return self
        blanks = [self.any_other or Value()] * (len(names) - len(self.columns))
        columns = [*self.columns, *blanks]
        called = (value.called(name) for value, name in zip(columns, names, strict=False))
        return replace(self, columns=(*called, *columns[len(names) :]))


@dataclass
class Uses:
    """All that one statement touches, whether or not it reaches the result."""

    tables: dict[Table, None] = field(default_factory=dict)
    named: set[Column] = field(default_factory=set)
    starred: set[Column] = field(default_factory=set)
    in_whole_rows: set[Column] = field(default_factory=set)
    doubts: list[str] = field(default_factory=list)  # these are reported
    is_whole: bool = True

    def doubt(self, message: str) -> None:
        self.doubts.append(message)
        self.is_whole = False


@dataclass(eq=False)
class Script:
    name: str
    text: str
    result: Table | None = None  # what its bare query fills, as in a dbt model
    faults: list[tuple[int, str]] = field(default_factory=list)  # what is not understood, by line
    doubts: list[tuple[int, str]] = field(default_factory=list)  # columns that were not found


@dataclass(eq=False)
class Flow:
    """What one statement moves into one table, or only reads."""

    script: Script
    kind: str
    uses: Uses
    target: Table | None = None
    written: list[tuple[Column, Value]] = field(default_factory=list)
    filters: frozenset[Column] = frozenset()
    copies: tuple[Table, ...] = ()
    shown: Value = field(default_factory=Value)  # all that a query with no target gives
