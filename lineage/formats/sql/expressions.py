"""Works out which columns supply an expression's value, and which only affect it indirectly."""

import re
from collections.abc import Callable, Iterator

from sqlglot import exp

from lineage.formats.sql.dialects import DialectRules, Name
from lineage.formats.sql.model import Column, Relation, Value, merge_values
from lineage.formats.sql.scope import Scope

# For each kind of node, the arguments that choose, group or sort but supply nothing.
_INDIRECT_ARGUMENTS: dict[type[exp.Expr], set[str]] = {
    exp.Window: {"partition_by", "order", "spec"},
    exp.Filter: {"expression"},
    exp.Case: {"this"},
    exp.If: {"this"},
    exp.Order: {"expressions"},
}
# Aggregates whose ORDER BY does supply their value.
_ORDERED_SET = (exp.PercentileCont, exp.PercentileDisc, exp.Mode)
# Nodes that leave a result column with the name of what they wrap.
_WRAPPERS = (exp.Paren, exp.Cast, exp.Window, exp.Filter, exp.WithinGroup, exp.Bracket, exp.Collate)

QueryResult = Callable[[exp.Expr, Scope], Relation]


class ExpressionAnalyser:
    """Finds the origins of scalar expressions. `query_result` is called for their subqueries."""

    def __init__(self, rules: DialectRules, query_result: QueryResult) -> None:
        self._rules = rules
        self._query_result = query_result

    def value(self, expression: exp.Expr, scope: Scope) -> Value:
        """Return the direct and indirect origins of an expression."""
        while isinstance(expression, exp.Paren | exp.Alias):
            expression = expression.this
        if leaf := self._leaf_value(expression, scope):
            return leaf
        direct: dict[Column, exp.Expr | None] = {}
        indirect: set[Column] = set()
        pending = [(expression, True)]  # no recursion: a chain of ANDs is as deep as it is long
        while pending:
            node, is_direct = pending.pop()
            leaf = self._leaf_value(node, scope)
            if leaf is None:
                for operand, is_direct_operand in self._operands(node, scope):
                    pending.append((operand, is_direct and is_direct_operand))
            elif is_direct:
                direct |= dict.fromkeys(leaf.direct, expression)
                indirect |= leaf.indirect
            else:
                indirect |= leaf.origins
        return Value(direct=direct, indirect=frozenset(indirect))

    def output_name(self, node: exp.Expr, position: int) -> Name:
        """Return the name that the database gives an item of a SELECT list."""
        if isinstance(node, exp.Alias):
            return self._rules.name_of(node.args["alias"])
        while isinstance(node, _WRAPPERS):
            node = node.this
        if isinstance(node, exp.Column | exp.Dot) and node.name:
            return self._rules.name_of(node.expression or node)
        if isinstance(node, exp.Subquery) and node.selects:
            return self.output_name(node.selects[0], position)
        if self._rules.name not in ("postgres", "redshift"):
            return self._rules.stored_name(f"_c{position}")
        is_call = isinstance(node, exp.Func) and not isinstance(node, exp.Binary)
        function = self.function_name(node) if is_call else ""
        return self._rules.stored_name(function or "?column?")

    def function_name(self, node: exp.Expr) -> str:
        """Return the name of a called function as this dialect writes it, in lower case."""
        found = re.match(r"\w+", node.sql(self._rules.dialect))
        return found[0].lower() if found else ""

    def _leaf_value(self, node: exp.Expr, scope: Scope) -> Value | None:
        """Return the value of a column, a star or a subquery, or None for any other node."""
        if isinstance(node, exp.Column):
            parts = self._rules.parts_of(node)
            if node.is_star:
                return scope.use_whole_row(scope.find_relation(parts[:-1]) or Relation())
            return scope.column(parts or (Name("", ""),))
        if _is_count_of_rows(node):
            return Value()
        if isinstance(node, exp.Star):
            return scope.use_whole_row(scope.as_relation())
        if isinstance(node, exp.Exists) and isinstance(node.this, exp.Query):
            return Value(indirect=self._query_result(node.this, scope).filters)
        if isinstance(node, exp.Query):
            result = self._query_result(node, scope)
            scope.uses.use_positions(result)
            row = merge_values(result.columns)
            return Value(row.name, row.direct, row.indirect | result.filters)
        if isinstance(node, exp.Dot):
            return self._field_of_row(node, scope)
        return None

    def _field_of_row(self, node: exp.Dot, scope: Scope) -> Value | None:
        """Resolve `(orders).total`, which uses one column rather than the whole row."""
        row = node.this.this if isinstance(node.this, exp.Paren) else None
        if not (isinstance(row, exp.Column) and isinstance(node.expression, exp.Identifier)):
            return None
        relation = scope.find_relation(self._rules.parts_of(row))
        if relation is None:
            return None
        return scope.column_of(relation, self._rules.name_of(node.expression))

    def _operands(self, node: exp.Expr, scope: Scope) -> Iterator[tuple[exp.Expr, bool]]:
        """Yield each operand of a node, and whether it supplies the node's value directly."""
        if isinstance(node, exp.WithinGroup) and isinstance(node.this, _ORDERED_SET):
            for operand in [node.this, *node.expression.expressions]:
                yield operand, True
            return
        if isinstance(node, exp.Kwarg | exp.PropertyEQ):
            yield node.expression, True
            return
        indirect_arguments = _INDIRECT_ARGUMENTS.get(type(node), ())
        for operand in node.iter_expressions():
            yield operand, operand.arg_key not in indirect_arguments
        if isinstance(node, exp.Window):
            for window in _named_windows(node, scope):
                for operand in window.iter_expressions():
                    yield operand, False


def _is_count_of_rows(node: exp.Expr) -> bool:
    return (
        isinstance(node, exp.Count)
        and isinstance(node.this, exp.Star | exp.Column)
        and node.this.is_star
    )


def _named_windows(window: exp.Window, scope: Scope) -> list[exp.Window]:
    """List the definitions in the WINDOW clause that a window builds on, directly or not."""
    found: dict[str, exp.Window] = {}
    name = window.alias.lower()
    while name in scope.windows and name not in found:
        found[name] = scope.windows[name]
        name = found[name].alias.lower()
    return list(found.values())
