"""What a function in FROM gives, and what PIVOT makes of a table."""

from dataclasses import replace

from sqlglot import exp

from lineage.formats.sql.dialects import Name, Rules
from lineage.formats.sql.expressions import Expressions
from lineage.formats.sql.model import Relation, Value, united
from lineage.formats.sql.scope import Scope

_OUTPUTS = {
    name: outputs.split()
    for names, outputs in {
        "json_each jsonb_each json_each_text jsonb_each_text": "key value",
        "json_array_elements jsonb_array_elements string_split": "value",
        "json_array_elements_text jsonb_array_elements_text": "value",
        "flatten": "seq key path index value this",
        "split_to_table": "seq index value",
        "openjson": "key value type",
        "explode": "col",
        "posexplode": "pos col",
    }.items()
    for name in names.split()
}


def function_result(
    call: exp.Expr, alias: Name | None, scope: Scope, expressions: Expressions, rules: Rules
) -> Relation:
    """Every column that it gives is taken to come from every argument."""
    value = expressions.value(call, scope)
    function = expressions.function_name(call)
    listed = call.find_all(exp.ColumnDef, exp.JSONColumnDef, exp.OpenJSONColumnDef)
    names = [rules.name_of(column.this) for column in listed if column.this]
    names = names or [rules.spelled(name) for name in _OUTPUTS.get(function, [])]
    columns = [value.called(name) for name in names or [alias or rules.spelled(function)]]
    if isinstance(call, exp.Unnest) and len(call.expressions) > 1:
        columns = [expressions.value(array, scope) for array in call.expressions]
    return Relation(tuple(columns), any_other=value)


def with_position(relation: Relation, node: exp.Expr, rules: Rules) -> Relation:
    """WITH ORDINALITY, or WITH OFFSET."""
    name = node.args.get("offset")
    if not isinstance(name, exp.Identifier):
        return relation
    position = Value(rules.name_of(name), indirect=united(relation.columns).origins)
    return replace(relation, columns=(*relation.columns, position))


def pivoted(
    relation: Relation, pivot: exp.Pivot, outer: Scope, expressions: Expressions, rules: Rules
) -> Relation:
    scope = outer.inner()
    scope.add((), relation)
    fields = [field for field in pivot.fields if isinstance(field, exp.In)]
    if pivot.unpivot:
        used = [item for field in fields for item in field.expressions]
        value = united(expressions.value(item, scope) for item in used)
        holders = [name for item in pivot.expressions for name in item.find_all(exp.Identifier)]
        made = [Value(rules.name_of(field.this)) for field in fields]
        made += [value.called(rules.name_of(name)) for name in holders]
    else:
        used = [*pivot.expressions, *(field.this for field in fields)]
        value = united(expressions.value(item, scope) for item in pivot.expressions)
        value = value.decided_by(united(expressions.value(f.this, scope) for f in fields).origins)
        made = [value.called(rules.name_of(name)) for name in pivot.args.get("columns") or []]
    consumed = {rules.name_of(column).key for item in used for column in item.find_all(exp.Column)}
    kept = [column for column in relation.columns if column.name.key not in consumed]
    return replace(relation, columns=(*kept, *made), any_other=value)
