"""What each column of a query's result comes from, and what decides its rows."""

from collections.abc import Callable
from dataclasses import replace

from sqlglot import exp

from lineage.formats.sql.dialects import Qualified, Rules
from lineage.formats.sql.expressions import Expressions
from lineage.formats.sql.model import Relation, Table, Value, united
from lineage.formats.sql.scope import Scope
from lineage.formats.sql.sources import Sources, names_a_table

_CONDITIONS = ("where", "prewhere", "having", "qualify", "connect", "match", "limit", "offset")
_ORDERINGS = ("order", "sort", "cluster", "distribute")


class Queries:
    def __init__(self, rules: Rules, table: Callable[[Qualified], Table]) -> None:
        self._rules = rules
        self.expressions = Expressions(rules, self.result)
        self.sources = Sources(rules, table, self.result, self.expressions)

    def result(self, query: exp.Expr, outer: Scope) -> Relation:
        scope = self.scope_of(query, outer)
        if isinstance(query, exp.Select):
            return self._select(query, scope)
        if isinstance(query, exp.Values):
            rows = (
                row.expressions if isinstance(row, exp.Tuple) else [row]
                for row in query.expressions
            )
            columns = zip(
                *([self.expressions.value(c, scope) for c in row] for row in rows), strict=False
            )
            names = (self._rules.spelled(f"column{n}") for n in range(1, 10_000))
            return Relation(
                tuple(united(c).called(n) for c, n in zip(columns, names, strict=False))
            )
        if isinstance(query, exp.SetOperation):
            scope.add((), self._set_operation(query, scope))
        elif isinstance(query, exp.Subquery | exp.Paren):
            scope.add((), self.result(query.this, scope))
        elif isinstance(query, exp.Table):
            self.sources.add(query, scope)
            scope.uses.starred |= united(scope.row).unnamed
        else:
            scope.uses.doubt(f"A {query.key.upper()} inside another statement is not followed.")
            return Relation(any_other=Value())
        self._note_filters(query, scope.row, scope)
        return scope.as_relation()

    def scope_of(self, statement: exp.Expr, outer: Scope) -> Scope:
        """A new scope that knows the statement's common table expressions."""
        scope, clause = outer.inner(), statement.args.get("with_")
        for common in clause.expressions if clause else []:
            key = self._rules.name_of(common.args["alias"].this).key
            names, body = self.sources.column_names(common), common.this.unnest()
            if not (isinstance(body, exp.SetOperation) and self._is_recursive(common, key)):
                scope.common_tables[key] = self.result(common.this, scope).renamed(names)
                continue
            # Each round carries values one column further, until nothing more moves.
            before, now = None, self.result(_branches(body)[0][1], scope).renamed(names)
            while before is None or _origins(before) != _origins(now):
                before = scope.common_tables[key] = now
                now = _stacked(before, self.result(body, scope).renamed(names))
        return scope

    def _is_recursive(self, common: exp.CTE, key: str) -> bool:
        clause = common.parent
        if self._rules.name in ("postgres", "bigquery", "mysql") and not (
            clause and clause.args.get("recursive")
        ):
            return False
        tables = (table for table in common.this.find_all(exp.Table) if names_a_table(table))
        return any([name.key for name in self._rules.parts_of(t)] == [key] for t in tables)

    def _select(self, select: exp.Select, scope: Scope) -> Relation:
        self.sources.add_all(select, scope)
        scope.windows = {window.name.lower(): window for window in select.args.get("windows") or []}
        for window in scope.windows.values():
            self.expressions.value(window, scope)  # even an unused one names its columns
        columns: list[Value] = []
        opened: list[Table] = []
        for item in select.expressions:
            if isinstance(item, exp.Star) or (isinstance(item, exp.Column) and item.is_star):
                starred = self._star(item, scope)
                columns += starred.columns
                opened += starred.open
            elif isinstance(item, exp.Aliases):
                value = self.expressions.value(item.this, scope)
                columns += [value.called(self._rules.name_of(name)) for name in item.aliases]
            else:
                value = self.expressions.value(item, scope)
                is_plain = (
                    isinstance(item, exp.Column) and value.name.key == self._rules.name_of(item).key
                )
                columns.append(
                    value
                    if is_plain
                    else value.called(self.expressions.output_name(item, len(columns)))
                )
                scope.aliases.setdefault(columns[-1].name.key, columns[-1])
        self._note_filters(select, columns, scope)
        return Relation(tuple(columns), frozenset(scope.filters), tuple(dict.fromkeys(opened)))

    def _star(self, item: exp.Expr, scope: Scope) -> Relation:
        star, relation = item, scope.as_relation()
        if isinstance(item, exp.Column):
            star, parts = item.this, self._rules.parts_of(item)[:-1]
            relation = scope.source(parts) or Relation((scope.column(parts),))
        changes: dict[str, Value | None] = {}
        for left_out in star.args.get("except_") or []:
            changes[scope.column_of(relation, self._rules.name_of(left_out)).name.key] = None
        for new in star.args.get("replace") or []:
            old = scope.column_of(relation, self._rules.name_of(new.args["alias"])).name
            changes[old.key] = self.expressions.value(new, scope).called(old)
        for new in star.args.get("rename") or []:
            value = scope.column_of(relation, self._rules.name_of(new.this))
            changes[value.name.key] = value.called(self._rules.name_of(new.args["alias"]))
        columns = tuple(filter(None, (changes.get(v.name.key, v) for v in relation.columns)))
        scope.uses.starred.update(*(value.unnamed for value in columns))
        return Relation(columns, open=relation.open)

    def _note_filters(self, query: exp.Expr, outputs: list[Value], scope: Scope) -> None:
        def note(key: exp.Expr, *, outputs_first: bool) -> None:
            key = key.this if isinstance(key, exp.Ordered) else key
            found = None
            if isinstance(key, exp.Literal) and key.is_int and 0 < int(key.name) <= len(outputs):
                found = outputs[int(key.name) - 1]
            elif outputs_first and isinstance(key, exp.Column) and not key.table:
                found = Relation(tuple(outputs)).find(self._rules.name_of(key))
            scope.filters |= scope.named(found or self.expressions.value(key, scope)).origins

        for condition in filter(None, map(query.args.get, _CONDITIONS)):
            scope.filters |= self.expressions.value(condition, scope).origins
        if group := query.args.get("group"):
            plain = [item for item in query.expressions if not item.find(exp.AggFunc, exp.Star)]
            for key in [*group.iter_expressions(), *(plain if group.args.get("all") else [])]:
                note(key, outputs_first=False)
        distinct = query.args.get("distinct")
        on = distinct.args.get("on") if isinstance(distinct, exp.Distinct) else None
        for clause in filter(None, [on, *map(query.args.get, _ORDERINGS)]):
            for key in clause.expressions:
                note(key, outputs_first=True)

    def _set_operation(self, query: exp.SetOperation, scope: Scope) -> Relation:
        (_, first), *others = _branches(query)
        result = self.result(first, scope)
        for operation, branch in others:
            other = self.result(branch, scope)
            if isinstance(operation, exp.Except):
                result = replace(
                    result, filters=result.filters | other.filters | united(other.columns).origins
                )
            elif operation.args.get("by_name"):
                names = {
                    value.name.key: value.name for value in (*result.columns, *other.columns)
                }.values()
                result, other = (
                    replace(side, columns=tuple(side.find(name) or Value(name) for name in names))
                    for side in (result, other)
                )
                result = _stacked(result, other)
            else:
                scope.uses.is_whole &= not (result.open or other.open)
                result = _stacked(result, other)
        return result


def _branches(query: exp.SetOperation) -> list[tuple[exp.SetOperation, exp.Expr]]:
    """Left to right, each with the operation that brings it in."""
    branches = [(query, query.expression)]
    while isinstance(query.this, exp.SetOperation):
        query = query.this
        branches.append((query, query.expression))
    return [(query, query.this), *reversed(branches)]


def _stacked(top: Relation, bottom: Relation) -> Relation:
    pairs = zip(top.columns, bottom.columns, strict=False)
    columns = (*map(united, pairs), *top.columns[len(bottom.columns) :])
    opened = tuple(dict.fromkeys(top.open + bottom.open)) if top.open else ()
    return Relation(columns, top.filters | bottom.filters, opened)


def _origins(relation: Relation) -> object:
    return [(set(value.direct), value.indirect) for value in relation.columns], relation.filters
