"""Which columns supply an expression's value, and which only shape it."""

import re
from collections.abc import Callable, Iterator

from sqlglot import exp

from lineage.formats.sql.dialects import Name, Rules
from lineage.formats.sql.model import Column, Relation, Value, united
from lineage.formats.sql.scope import Scope

# For each kind of node, the arguments that choose, group or sort but supply nothing.
_SHAPING: dict[type[exp.Expr], set[str]] = {
    exp.Window: {"partition_by", "order", "spec"},
    exp.Filter: {"expression"},
    exp.Case: {"this"},
    exp.If: {"this"},
    exp.Order: {"expressions"},
}
_ORDERED_SET = (exp.PercentileCont, exp.PercentileDisc, exp.Mode)
_WRAPPERS = (exp.Paren, exp.Cast, exp.Window, exp.Filter, exp.WithinGroup, exp.Bracket, exp.Collate)


class Expressions:
    def __init__(self, rules: Rules, query: Callable[[exp.Expr, Scope], Relation]) -> None:
        self._rules, self._query = rules, query

    def value(self, expression: exp.Expr, scope: Scope) -> Value:
        bare = expression
        while isinstance(bare, exp.Paren | exp.Alias):
            bare = bare.this
        if (found := self._leaf(bare, scope)) is not None:
            return found
        direct: dict[Column, exp.Expr | None] = {}
        indirect: set[Column] = set()
        pending = [(bare, True)]  # no recursion: a chain of ANDs is as deep as it is long
        while pending:
            node, supplies = pending.pop()
            if (found := self._leaf(node, scope)) is None:
                pending += ((part, supplies and does) for part, does in self._parts(node, scope))
            elif supplies:
                direct |= dict.fromkeys(found.direct, bare)
                indirect |= found.indirect
            else:
                indirect |= found.origins
        return Value(direct=direct, indirect=frozenset(indirect))

    def output_name(self, node: exp.Expr, position: int) -> Name:
        if isinstance(node, exp.Alias):
            return self._rules.name_of(node.args["alias"])
        while isinstance(node, _WRAPPERS):
            node = node.this
        if isinstance(node, exp.Column | exp.Dot) and node.name:
            return self._rules.name_of(node.expression or node)
        if isinstance(node, exp.Subquery) and node.selects:
            return self.output_name(node.selects[0], position)
        if self._rules.name not in ("postgres", "redshift"):
            return self._rules.stored(f"_c{position}")
        is_call = isinstance(node, exp.Func) and not isinstance(node, exp.Binary)
        return self._rules.stored((is_call and self.function_name(node)) or "?column?")

    def function_name(self, node: exp.Expr) -> str:
        found = re.match(r"\w+", node.sql(self._rules.dialect))
        return found[0].lower() if found else ""

    def _leaf(self, node: exp.Expr, scope: Scope) -> Value | None:
        if isinstance(node, exp.Column):
            if not node.is_star:
                return scope.column(self._rules.parts_of(node) or (Name("", ""),))
            return scope.whole_row(scope.source(self._rules.parts_of(node)[:-1]) or Relation())
        if (
            isinstance(node, exp.Count)
            and isinstance(node.this, exp.Star | exp.Column)
            and node.this.is_star
        ):
            return Value()
        if isinstance(node, exp.Star):
            return scope.whole_row(scope.as_relation())
        if isinstance(node, exp.Exists) and isinstance(node.this, exp.Query):
            return Value(indirect=self._query(node.this, scope).filters)
        if isinstance(node, exp.Query):
            result = self._query(node, scope)
            row = united(result.columns)
            return Value(row.name, row.direct, row.indirect | result.filters)
        return self._field_of_row(node, scope) if isinstance(node, exp.Dot) else None

    def _field_of_row(self, node: exp.Dot, scope: Scope) -> Value | None:
        """`(orders).total` is one column, and no whole row."""
        inside = node.this.this if isinstance(node.this, exp.Paren) else None
        if not (isinstance(inside, exp.Column) and isinstance(node.expression, exp.Identifier)):
            return None
        relation, name = scope.source(self._rules.parts_of(inside)), node.expression
        return scope.column_of(relation, self._rules.name_of(name)) if relation else None

    def _parts(self, node: exp.Expr, scope: Scope) -> Iterator[tuple[exp.Expr, bool]]:
        if isinstance(node, exp.WithinGroup) and isinstance(node.this, _ORDERED_SET):
            yield from ((part, True) for part in [node.this, *node.expression.expressions])
            return
        if isinstance(node, exp.Kwarg | exp.PropertyEQ):
            yield node.expression, True
            return
        shaping = _SHAPING.get(type(node), ())
        yield from ((part, part.arg_key not in shaping) for part in node.iter_expressions())
        seen: set[str] = set()
        while (
            isinstance(node, exp.Window)
            and (base := node.alias.lower()) in scope.windows.keys() - seen
        ):
            seen.add(base)
            node = scope.windows[base]
            yield from ((part, False) for part in node.iter_expressions())
