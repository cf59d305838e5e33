"""Tells the fields of a struct apart. An array counts as its element.

A value's `fields` say which of its origins belong to which field. They can only narrow what the
value says, so code that does not know of them errs on the side of more origins.
"""

from collections.abc import Iterable
from dataclasses import replace

from sqlglot import exp

from lineage.formats.sql.dialects import DialectRules, Name, QualifiedName, only_match
from lineage.formats.sql.model import Relation, Value, merge_values

_DIALECTS_THAT_UNNEST_FIELDS = ("bigquery", "trino", "presto", "athena")
_MOST_FIELDS = 1_000  # at all depths. Past this only the outermost are told apart.
# These give what they are given, or an array or an element of it.
_SHAPE_KEEPERS = (
    exp.Alias, exp.AnyValue, exp.Array, exp.ArrayAgg, exp.ArrayConcat, exp.ArrayConcatAgg,
    exp.ArrayReverse, exp.Bracket, exp.Case, exp.Coalesce, exp.Distinct, exp.Explode, exp.Filter,
    exp.First, exp.FirstValue, exp.If, exp.IgnoreNulls, exp.Inline, exp.Lag, exp.Last,
    exp.LastValue, exp.Lead, exp.Limit, exp.Max, exp.Min, exp.Order, exp.Paren, exp.RespectNulls,
    exp.Unnest, exp.Window, exp.WithinGroup, exp.ArrayAppend, exp.ArrayPrepend, exp.DPipe,
)  # fmt: skip


def with_fields(whole: Value, fields: Iterable[Value]) -> Value:
    """Say of a value that it is made of these named fields."""
    members = tuple(fields)
    if _is_too_big(members):
        members = tuple(replace(member, fields=()) for member in members)
    return replace(whole, fields=members)


def _is_too_big(fields: tuple[Value, ...]) -> bool:
    count = 0
    pending = [field for field in fields if field.fields]
    while pending and count <= _MOST_FIELDS:
        inner = pending.pop().fields
        count += len(inner)
        pending += inner
    return count > _MOST_FIELDS


def fields_of(value: Value) -> tuple[Value, ...]:
    """List a struct's fields, or none if they are not known."""
    return tuple(_narrowed(value, field) for field in value.fields)


def field_of(value: Value, name: Name) -> Value:
    """Return one field of a struct, or the whole of it if that field is not known."""
    field = only_match(Name(name.text, name.key), ((each.name, each) for each in value.fields))
    return _narrowed(value, field) if field else replace(value, name=name, fields=())


def _narrowed(whole: Value, field: Value) -> Value:
    """Take from a struct the origins that only its other fields have."""
    if not field.direct.keys() <= whole.direct.keys():  # its origins have been replaced since
        return replace(whole, name=field.name, fields=())
    listed = {column for each in whole.fields for column in each.direct}
    added = {column: whole.direct[column] for column in whole.direct.keys() - listed}
    return replace(field, direct={**added, **field.direct}, indirect=whole.indirect)


def only_in_field(value: Value, name: Name) -> Value:
    """Return a struct of which one field is set. A nameless field stands for all the others."""
    return with_fields(replace(value, fields=()), [value.with_name(name), Value()])


def is_partial(value: Value) -> bool:
    """Whether `only_in_field` made a value."""
    return len(value.fields) == 2 and value.fields[1] == Value() and bool(value.fields[0].name.key)


def at_path(value: Value, path: Iterable[Name]) -> Value:
    """Return a field of a field of a struct, and so on."""
    for name in path:
        value = field_of(value, name)
    return value


def as_rows(value: Value) -> Relation:
    """Return a struct's fields as columns. If they are not known, any name is the whole of it."""
    return Relation(fields_of(value)) if value.fields else Relation(unlisted=value)


def path_taken(node: exp.Expr, rules: DialectRules) -> QualifiedName:
    """Return the names of the fields that `x.a`, `x['a']` or `x:a.b` takes out of its operand."""
    if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        return (rules.name_of(node.expression),)
    if isinstance(node, exp.Bracket) and len(node.expressions) == 1:
        return (rules.name_of(node.expressions[0]),) if node.expressions[0].is_string else ()
    if isinstance(node, exp.JSONExtract | exp.JSONExtractScalar) and not node.expressions:
        steps = node.expression.expressions if isinstance(node.expression, exp.JSONPath) else []
        keys = [step.this for step in steps if isinstance(step, exp.JSONPathKey)]
        if all(isinstance(key, str) for key in keys) and not node.expression.find(
            exp.JSONPathRecursive
        ):
            return tuple(rules.sql_name(key, is_quoted=True) for key in keys)
    return ()


def declared_names(node: exp.Expr, rules: DialectRules) -> list[Name]:
    """List the names that `STRUCT<a T, b T>(…)`, which is read as a cast, gives by position."""
    if not (
        isinstance(node, exp.Cast)
        and isinstance(node.this, exp.Struct)
        and rules.name == "bigquery"
    ):
        return []
    return [rules.name_of(each) for each in node.to.expressions if isinstance(each, exp.ColumnDef)]


def members(node: exp.Expr, rules: DialectRules) -> list[exp.Expr]:
    """List the members of a struct that is written out, or none for any other expression."""
    if isinstance(node, exp.Tuple) and rules.name == "bigquery":
        return node.expressions
    if not isinstance(node, exp.Struct):
        return []
    keys = [each.this for each in node.expressions if isinstance(each, exp.PropertyEQ)]
    has_plain_keys = all(isinstance(key, exp.Identifier | exp.Literal) for key in keys)
    return node.expressions if has_plain_keys else []


def fields_kept(root: exp.Expr, suppliers: list[tuple[exp.Expr, Value]]) -> tuple[Value, ...]:
    """Return the fields of an expression's value, from the operands that supply it."""
    if not any(value.fields for _, value in suppliers):
        return ()
    if not all(_keeps_shape(node, root) for node, value in suppliers if value.direct):
        return ()
    return merge_values(value for _, value in suppliers).fields


def _keeps_shape(leaf: exp.Expr, root: exp.Expr) -> bool:
    """Whether all that lies between an expression and one of its operands leaves structs alone."""
    node = leaf
    while node is not root and isinstance(node.parent, _SHAPE_KEEPERS):
        node = node.parent
        if isinstance(node, exp.Bracket) and any(key.is_string for key in node.expressions):
            return False
    return node is root


def gives_fields(item: exp.Expr, rules: DialectRules) -> bool:
    """Whether an item of FROM makes a column of each field of an array's elements."""
    if isinstance(item, exp.Unnest):
        return len(item.expressions) == 1 and rules.name in _DIALECTS_THAT_UNNEST_FIELDS
    return isinstance(item.this, exp.Inline)
