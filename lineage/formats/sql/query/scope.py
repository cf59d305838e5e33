"""Resolves the names of tables and columns inside one query."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from sqlglot import exp

from catalog.errors import quoted
from catalog.words import join_phrases
from lineage.formats.sql.dialects import Name, QualifiedName
from lineage.formats.sql.model import Column, Relation, Table, Uses, Value, merge_values
from lineage.formats.sql.objects import structs
from lineage.formats.sql.query.locals import Locals
from lineage.formats.sql.warehouse import suffixes_match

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
class FromItem:
    """A table, subquery or function in a FROM clause, with its alias or its own name."""

    name: QualifiedName
    relation: Relation


@dataclass
class Scope:
    """What the names in one query can refer to. Resolving a column also records it in `uses`."""

    uses: Uses
    outer: "Scope | None" = None
    ctes: dict[str, Relation] = field(default_factory=dict)
    from_items: list[FromItem] = field(default_factory=list)
    row: list[Value] = field(default_factory=list)  # what `*` gives
    using_columns: dict[str, Value] = field(default_factory=dict)  # that USING made one of two
    aliases: dict[str, Value] = field(default_factory=dict)  # from the SELECT list so far
    windows: dict[str, exp.Window] = field(default_factory=dict)
    filters: set[Column] = field(default_factory=set)  # what decides which rows the query has
    locals: Locals = field(default_factory=Locals)

    def inner(self) -> "Scope":
        """Make the scope of a subquery."""
        return Scope(self.uses, self, locals=self.locals)

    def add(self, name: QualifiedName, relation: Relation) -> None:
        """Add an item to the FROM clause."""
        self.from_items.append(FromItem(name, relation))
        self.row += relation.columns
        self.filters |= relation.filters

    def as_relation(self) -> Relation:
        """Return what `SELECT *` would give here."""
        open_tables = (table for item in self.from_items for table in item.relation.open_tables)
        return Relation(tuple(self.row), frozenset(self.filters), tuple(open_tables))

    def find_cte(self, name: Name) -> Relation | None:
        for scope in self._outward():
            if name.key in scope.ctes:
                return scope.ctes[name.key]
        return None

    def find_relation(self, name: QualifiedName) -> Relation | None:
        """Find an item of this or an enclosing FROM clause, by its alias or name."""
        for scope in self._outward():
            for item in scope.from_items:
                if item.name and suffixes_match(item.name, name):
                    return item.relation
        return None

    def use_by_name(self, value: Value) -> Value:
        """Record that the SQL names this value, and with it the columns that `*` brought here."""
        if not value.unnamed:
            return value
        self.uses.named |= value.unnamed
        return replace(value, unnamed=frozenset())

    def renamed(self, relation: Relation, names: list[Name]) -> Relation:
        """Give a relation's first columns these names, and record that this goes by position."""
        if names:
            self.uses.use_positions(relation)
        return relation.renamed(names)

    def use_whole_row(self, relation: Relation) -> Value:
        """Record that the SQL takes a row as one value, as in `to_json(orders)`, and return it."""
        row = merge_values(relation.columns)
        self.uses.in_whole_rows |= row.unnamed
        if relation.open_tables:
            self.uses.is_complete = False
        return structs.with_fields(Value(row.name, row.direct, row.indirect), relation.columns)

    def use_whole(self, content: Relation) -> Value:
        """Record that the SQL takes a variable or a call's result as one value, and return it."""
        if not content.columns:
            return self.use_by_name(content.whole)
        self.use_whole_row(content)
        return structs.with_fields(replace(content.whole, unnamed=frozenset()), content.columns)

    def variable(self, parts: QualifiedName, *, wants_rows: bool = False) -> Relation | None:
        """Return what a variable holds, or a function gives that is called by name alone."""
        content = self.locals.variable(parts, self.uses)
        may_be_call = content is None and self.locals.calls_without_parentheses and bool(parts)
        if may_be_call and not self._is_listed(parts) and self.locals.can_call(parts):
            return self.locals.call(parts, [], self.uses, wants_rows=wants_rows)
        return content

    def record(self, parts: QualifiedName, *, wants_rows: bool = False) -> Relation | None:
        """Return the row of a table, or what a variable holds, unless the name is a column's."""
        if self._is_listed(parts):
            return None
        row = self.find_relation(parts)
        return (
            replace(row, filters=frozenset())
            if row
            else self.variable(parts, wants_rows=wants_rows)
        )

    def has_column(self, parts: QualifiedName) -> bool:
        """Whether a name is that of a known column or of a variable."""
        return self._is_listed(parts) or self.variable(parts) is not None

    def column(self, parts: QualifiedName) -> Value:
        """Resolve a column. Parts before its name are its table, and any after it a field in it."""
        for position in range(len(parts) - 1, 0, -1):
            if relation := self.find_relation(parts[:position]):
                column = self.column_of(relation, parts[position])
                return self.field_of(column, parts[position + 1 :])
        content = self.variable(parts)
        if content is None and len(parts) > 1 and self._may_be_in_a_package(parts):
            self.uses.unknown_functions.add(parts)
            return Value(parts[-1])
        if content is None:
            return self.field_of(self.use_by_name(self._unqualified_column(parts)), parts[1:])
        if self.locals.hides_columns:
            return self.use_whole(content)
        if self._is_listed(parts[:1]):
            column = self.use_by_name(self._unqualified_column(parts))
            is_either = self.locals.shares_names
            return merge_values([column, self.use_whole(content)]) if is_either else column
        for scope in self._outward():
            for item in scope.from_items:
                self.uses.take_names(item.relation, parts[:1])
        return self.use_whole(content)

    def _may_be_in_a_package(self, parts: QualifiedName) -> bool:
        """Whether a dotted name that starts with no table may be a member of a package."""
        is_possible = self.locals.calls_without_parentheses and not _is_pseudo_column(parts)
        return is_possible and not self._is_listed(parts[:1])

    def field_of(self, value: Value, path: QualifiedName) -> Value:
        """Resolve a field of a struct, or a field of that, and so on."""
        return self.use_by_name(structs.at_path(value, path))

    def _is_listed(self, parts: QualifiedName) -> bool:
        """Whether a name is that of a known column of this query or an enclosing one."""
        if len(parts) > 1:
            relation = self.find_relation(parts[:-1])
            return bool(relation and relation.find(parts[-1]))
        items = (item for scope in self._outward() for item in scope.from_items)
        return any(item.relation.find(parts[0]) for item in items)

    def column_of(self, relation: Relation, name: Name) -> Value:
        """Resolve a column of a given relation."""
        found = relation.find(name) or self._unlisted_column([relation], name)
        return self.use_by_name(found or self._missing_column((name,)))

    def _unqualified_column(self, parts: QualifiedName) -> Value:
        """Resolve a name that starts with no table, from the innermost query outward."""
        name = parts[0]
        for scope in self._outward():
            for item in scope.from_items:
                if not item.relation.find(name):
                    self.uses.take_names(item.relation, [name])
            if found := scope._listed_column(name):
                return found
            relations = [item.relation for item in scope.from_items]
            row = self.find_relation(parts) if len(parts) == 1 else None
            if row and not row.open_tables:
                if any(row is relation for relation in relations):
                    return self.use_whole_row(row)
            elif not _is_pseudo_column(parts) and (found := self._unlisted_column(relations, name)):
                return found
        if len(parts) == 1 and (row := self.find_relation(parts)):
            return self._unlisted_column([row], name) or Value(name)
        return self._missing_column(parts)

    def _listed_column(self, name: Name) -> Value | None:
        """Find a known column or an alias in this query alone."""
        if name.key in self.using_columns:
            return self.using_columns[name.key]
        for item in self.from_items:
            if value := item.relation.find(name):
                return value
        return self.aliases.get(name.key)

    def _unlisted_column(self, relations: list[Relation], name: Name) -> Value | None:
        """Attribute an unknown column to the only open table, or else to a function's result."""
        tables = list(
            dict.fromkeys(table for relation in relations for table in relation.open_tables)
        )
        if len(tables) == 1:
            return Value.of(mention_column(tables[0], name))
        if tables:
            self.uses.warn(
                f"The column {quoted(name.text)} could belong to "
                f"{join_phrases(list(map(str, tables)), 'or')}. "
                "Import their definitions too, or qualify it."
            )
            return Value(name)
        results = [relation.unlisted for relation in relations if relation.unlisted]
        return merge_values(results) if results else None

    def _missing_column(self, parts: QualifiedName) -> Value:
        """Record that a name is no column of any table, and return a value with no origins."""
        if _is_pseudo_column(parts):
            return Value(parts[-1])
        reads_tables = any(scope.from_items for scope in self._outward())
        if self.locals.may_be_constant(parts) and not reads_tables:
            self.uses.unknown_functions.add(parts)  # or a constant of the database or a package
        else:
            name = ".".join(part.text for part in parts)
            self.uses.warn(f"No table that this statement reads has a column {quoted(name)}.")
        return Value(parts[-1])

    def _outward(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer


def mention_column(table: Table, name: Name) -> Column:
    """Add a column to an open table, and to the table that it copies by `*`, if there is one."""
    original = table
    while len(original.copied_tables) == 1 and not original.copied_tables[0].find(name):
        original = original.copied_tables[0]
        original.column(name)
    return table.column(name)


def _is_pseudo_column(parts: QualifiedName) -> bool:
    """Whether a name is a variable, or one that the database supplies, such as ROWNUM."""
    name = parts[-1]
    return not name.is_exact and (name.text.lower() in _PSEUDO_COLUMNS or name.text[:1] in "@$")
