"""What the names in one query can mean."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from catalog.errors import quoted
from catalog.words import join_phrases
from lineage.formats.sql.dialects import Name, Qualified
from lineage.formats.sql.model import Column, Relation, Table, Uses, Value, united
from lineage.formats.sql.warehouse import ends_alike

_PSEUDO_COLUMNS = frozenset(
    [
        "rownum",
        "rowid",
        "level",
        "sysdate",
        "systimestamp",
        "user",
        "nextval",
        "currval",
        "default",
        "ctid",
        "xmin",
        "xmax",
        "tableoid",
        "current_user",
        "current_role",
        "current_schema",
        "current_catalog",
        "session_user",
        "system_user",
        "localtime",
        "localtimestamp",
        "connect_by_isleaf",
        "_partitiontime",
        "_partitiondate",
        "_table_suffix",
    ]
)


@dataclass(frozen=True)
class Source:
    name: Qualified
    relation: Relation


@dataclass
class Scope:
    uses: Uses
    outer: "Scope | None" = None
    common_tables: dict[str, Relation] = field(default_factory=dict)
    sources: list[Source] = field(default_factory=list)
    row: list[Value] = field(default_factory=list)  # what `*` gives
    shared: dict[str, Value] = field(default_factory=dict)  # columns that USING made one
    aliases: dict[str, Value] = field(default_factory=dict)
    windows: dict[str, exp.Window] = field(default_factory=dict)
    filters: set[Column] = field(default_factory=set)
    has_variables: bool = False

    def inner(self) -> "Scope":
        return Scope(self.uses, self, has_variables=self.has_variables)

    def add(self, name: Qualified, relation: Relation) -> None:
        self.sources.append(Source(name, relation))
        self.row += relation.columns
        self.filters |= relation.filters

    def as_relation(self) -> Relation:
        opened = tuple(table for source in self.sources for table in source.relation.open)
        return Relation(tuple(self.row), frozenset(self.filters), opened)

    def common_table(self, name: Name) -> Relation | None:
        return next(
            (s.common_tables[name.key] for s in self._outward() if name.key in s.common_tables),
            None,
        )

    def source(self, name: Qualified) -> Relation | None:
        sources = (source for scope in self._outward() for source in scope.sources)
        return next((s.relation for s in sources if s.name and ends_alike(s.name, name)), None)

    def named(self, value: Value) -> Value:
        self.uses.named |= value.unnamed
        return Value(value.name, value.direct, value.indirect)

    def whole_row(self, relation: Relation) -> Value:
        row = united(relation.columns)
        self.uses.in_whole_rows |= row.unnamed
        self.uses.is_whole &= not relation.open
        return Value(row.name, row.direct, row.indirect)

    def column(self, parts: Qualified) -> Value:
        """Parts before the column name its table, and parts after it a field inside it."""
        for split in range(len(parts) - 1, 0, -1):
            if (relation := self.source(parts[:split])) is not None:
                return self.column_of(relation, parts[split])
        return self.named(self._bare(parts))

    def column_of(self, relation: Relation, name: Name) -> Value:
        found = relation.find(name) or self._unlisted([relation], name)
        return self.named(found or self._missing((name,)))

    def _bare(self, parts: Qualified) -> Value:
        name = parts[0]
        for scope in self._outward():
            relations = [source.relation for source in scope.sources]
            listed_ = (value for relation in relations if (value := relation.find(name)))
            if (
                found := scope.shared.get(name.key)
                or next(listed_, None)
                or scope.aliases.get(name.key)
            ):
                return found
            if len(parts) == 1 and (whole := self.source(parts)) is not None and not whole.open:
                if any(whole is relation for relation in relations):
                    return self.whole_row(whole)
            elif not _is_pseudo(parts) and (found := self._unlisted(relations, name)):
                return found
        if len(parts) == 1 and (whole := self.source(parts)) is not None:
            return self._unlisted([whole], name) or Value(name)
        return self._missing(parts)

    def _unlisted(self, relations: list[Relation], name: Name) -> Value | None:
        tables = list(dict.fromkeys(table for relation in relations for table in relation.open))
        if len(tables) == 1:
            return Value.of(mention(tables[0], name))
        if tables:
            self.uses.doubt(
                f"The column {quoted(name.text)} could belong to "
                f"{join_phrases(list(map(str, tables)), 'or')}. "
                "Import their definitions too, or qualify it."
            )
            return Value(name)
        return next((relation.any_other for relation in relations if relation.any_other), None)

    def _missing(self, parts: Qualified) -> Value:
        if self.has_variables:
            self.uses.is_whole = False
        elif not _is_pseudo(parts):
            name = ".".join(part.text for part in parts)
            self.uses.doubt(f"No table that this statement reads has a column {quoted(name)}.")
        return Value(parts[-1])

    def _outward(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer


def mention(table: Table, name: Name) -> Column:
    """What a copy of one open table has, that table has too."""
    source = table
    while len(source.copies) == 1 and not source.copies[0].find(name):
        source = source.copies[0]
        source.column(name)
    return table.column(name)


def _is_pseudo(parts: Qualified) -> bool:
    name = parts[-1]
    return not name.is_exact and (name.text.lower() in _PSEUDO_COLUMNS or name.text[:1] in "@$")
