"""A FROM clause: tables, subqueries and functions, and how they are joined."""

from collections.abc import Callable
from dataclasses import replace

from sqlglot import exp

from lineage.formats.sql.dialects import Name, Qualified, Rules
from lineage.formats.sql.expressions import Expressions
from lineage.formats.sql.functions import function_result, pivoted, with_position
from lineage.formats.sql.model import Relation, Table, Value, united
from lineage.formats.sql.scope import Scope


def names_a_table(node: exp.Expr) -> bool:
    is_named = isinstance(node.this, exp.Identifier | exp.Parameter) or (
        isinstance(node.this, exp.Dot) and isinstance(node.this.expression, exp.Identifier)
    )
    return isinstance(node, exp.Table) and is_named and bool(node.name)


class Sources:
    def __init__(
        self,
        rules: Rules,
        table: Callable[[Qualified], Table],
        query: Callable[[exp.Expr, Scope], Relation],
        expressions: Expressions,
    ) -> None:
        self._rules, self._table, self._query, self._expressions = rules, table, query, expressions

    def add_all(self, statement: exp.Expr, scope: Scope) -> None:
        if clause := statement.args.get("from_"):
            self.add(clause.this, scope)
        self._add_joins(statement, scope, 0)

    def add(self, node: exp.Expr, scope: Scope) -> None:
        alias, first = node.args.get("alias"), len(scope.row)
        if isinstance(node, exp.Subquery) and not isinstance(node.unnest(), exp.Query | exp.Values):
            self._add_bracketed_join(node, scope)
        else:
            own_name = self._rules.name_of(alias.this) if alias and alias.this else None
            name, relation = self._relation(node, own_name, scope)
            relation = with_position(relation.renamed(self.column_names(node)), node, self._rules)
            for pivot in node.args.get("pivots") or []:
                relation = pivoted(relation, pivot, scope, self._expressions, self._rules)
                relation = relation.renamed(self.column_names(pivot))
                own_name = (
                    self._rules.name_of(pivot.args["alias"].this) if pivot.alias else own_name
                )
            scope.add((own_name,) if own_name else name, relation)
        self._add_joins(node, scope, first)

    def column_names(self, node: exp.Expr) -> list[Name]:
        alias = node.args.get("alias")
        return (
            list(map(self._rules.name_of, alias.columns))
            if isinstance(alias, exp.TableAlias)
            else []
        )

    def _relation(
        self, node: exp.Expr, alias: Name | None, scope: Scope
    ) -> tuple[Qualified, Relation]:
        if isinstance(node, exp.Table) and names_a_table(node):
            parts = self._rules.parts_of(node)
            return parts, self._named(parts, scope, is_renamed=bool(self.column_names(node)))
        call = node.this if isinstance(node, exp.Table | exp.Lateral | exp.TableFromRows) else node
        if isinstance(call, exp.Query | exp.Values):
            inside = call.this if isinstance(call, exp.Subquery) else call
            if isinstance(node, exp.Lateral):
                return (), self._query(inside, scope)
            hidden, scope.sources = scope.sources, []  # only LATERAL sees its neighbours
            relation, scope.sources = self._query(inside, scope), hidden
            return (), relation
        call = call or exp.Tuple(expressions=node.args.get("rows_from"))
        relation = function_result(call, alias, scope, self._expressions, self._rules)
        if not isinstance(call, exp.Unnest) or call is node:
            return (self._rules.spelled(self._expressions.function_name(call)),), relation
        return (), with_position(relation.renamed(self.column_names(call)), call, self._rules)

    def _named(self, parts: Qualified, scope: Scope, *, is_renamed: bool) -> Relation:
        if len(parts) == 1 and (common := scope.common_table(parts[0])) is not None:
            return common
        if parts[-1].text.lower() == "dual" and self._rules.name in (
            "oracle",
            "mysql",
            "snowflake",
        ):
            return Relation()
        if (
            self._rules.name in ("bigquery", "redshift")
            and len(parts) > 1
            and scope.source(parts[:1])
        ):
            array = scope.column(parts)  # FROM orders o, o.items
            return Relation((array,), any_other=array)
        table = self._table(parts)
        if table.contents is None:
            scope.uses.tables[table] = None
        scope.uses.is_whole &= table.is_closed or not is_renamed
        return replace(table.as_relation())

    def _add_bracketed_join(self, node: exp.Subquery, scope: Scope) -> None:
        if not node.alias:
            self.add(node.this, scope)
            return
        inner = scope.inner()
        self.add(node.this, inner)
        name = self._rules.name_of(node.args["alias"].this)
        scope.add((name,), inner.as_relation().renamed(self.column_names(node)))

    def _add_joins(self, node: exp.Expr, scope: Scope, first: int) -> None:
        """`first` is where, in the row, the columns of the join's left side begin."""
        for join in node.args.get("joins") or []:
            is_comma = not any(value for key, value in join.args.items() if key != "this")
            first = len(scope.row) if is_comma else first
            left, sources = scope.as_relation(), len(scope.sources)
            self.add(join.this, scope)
            opened = tuple(t for source in scope.sources[sources:] for t in source.relation.open)
            right = Relation(tuple(scope.row[len(left.columns) :]), open=opened)
            self._share(join, replace(left, columns=left.columns[first:]), right, scope, first)
            for key in ("on", "match_condition"):
                if condition := join.args.get(key):
                    scope.filters |= self._expressions.value(condition, scope).origins
            if join.kind in ("SEMI", "ANTI"):
                del scope.row[len(left.columns) :]
        for lateral in node.args.get("laterals") or []:
            self.add(lateral, scope)

    def _share(
        self, join: exp.Join, left: Relation, right: Relation, scope: Scope, first: int
    ) -> None:
        """USING and NATURAL make one column of two, and put it first."""
        names = list(map(self._rules.name_of, join.args.get("using") or []))
        if join.method == "NATURAL":
            names = [value.name for value in left.columns if right.find(value.name)]
            scope.uses.is_whole &= not (left.open or right.open)
        shared: dict[str, Value] = {}
        for name in names:
            pair = [scope.column_of(left, name), scope.column_of(right, name)]
            scope.filters |= united(pair).origins
            value = {"FULL": united(pair), "RIGHT": pair[1]}.get(join.side, pair[0])
            shared |= dict.fromkeys((name.key, pair[0].name.key, pair[1].name.key), value)
        if shared:
            others = [value for value in scope.row[first:] if value.name.key not in shared]
            scope.row[first:] = [*(shared[name.key] for name in names), *others]
            scope.shared |= shared
