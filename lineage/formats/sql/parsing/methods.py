"""Mends the tree of `(expression).method(…)`, in which sqlglot turns columns into bare names."""

from sqlglot import exp

_HOLDERS_OF_NAMES = (
    exp.Column, exp.ColumnDef, exp.Collate, exp.DataType, exp.Dot, exp.Table, exp.TableAlias,
    exp.Parameter, exp.Placeholder,
)  # fmt: skip
_NAMED_BY_THIS = (exp.XMLElement, exp.Kwarg, exp.PropertyEQ)
_COLUMN_PARTS = ("this", "table", "db", "catalog")


def restore_columns(call: exp.Dot) -> None:
    """Make columns again of the names in a method's receiver. Calls within it are left alone."""
    for node in list(call.this.walk(prune=_is_method_call)):
        parts = _parts(node) if _stands_for_a_value(node) else []
        if 0 < len(parts) <= len(_COLUMN_PARTS):
            node.replace(exp.Column(**dict(zip(_COLUMN_PARTS, reversed(parts), strict=False))))


def _is_method_call(node: exp.Expr) -> bool:
    return isinstance(node, exp.Dot) and isinstance(node.expression, exp.Func)


def _stands_for_a_value(node: exp.Expr) -> bool:
    if isinstance(node.parent, _HOLDERS_OF_NAMES) or node.arg_key in ("alias", "using"):
        return False
    return not (isinstance(node.parent, _NAMED_BY_THIS) and node.arg_key == "this")


def _parts(node: exp.Expr) -> list[exp.Expr]:
    """List the parts of a name such as `a` or `t.a`, or none for any other node."""
    parts = list(node.flatten(unnest=False)) if isinstance(node, exp.Dot) else [node]
    is_name = all(isinstance(part, exp.Identifier) for part in parts)
    return [part.copy() for part in parts] if is_name else []
