"""Writes SQL to stand in for nodes that have none: uncompiled tests, semantic models, metrics.

It is parsed like any model's, which gives these nodes their column lineage.
"""

import json
import re

from lineage.formats.dbt.artifacts import Node

_ELEMENT_IN_FILTER = re.compile(r"(?:Dimension|Entity)\(\s*['\\\"]+(?:\w+?__)*(\w+)")
_ONE_COLUMN_TESTS = ("unique", "not_null", "accepted_values", "relationships")


def stand_in_sql(node: Node, nodes: dict[str, Node], table_names: dict[str, str]) -> str:
    """Write queries that read the columns that a node uses. The text is empty if none are known.

    `table_names` are the tables' names in SQL, by their nodes' keys.
    """
    if node.resource_type == "metric":
        return _metric_sql(node, nodes, table_names)
    parents = [key for key in node.depends_on.nodes if key in table_names]
    if not parents:
        return ""
    if node.resource_type == "semantic_model":
        return _select(list(node.expressions.values()), table_names[parents[0]])
    if node.test_metadata.name not in _ONE_COLUMN_TESTS or not node.column_name:
        return ""

    tested = _tested_parent(node, parents, nodes)
    sql = _select([node.column_name], table_names[tested])
    referenced_column = node.test_metadata.arguments.get("field")
    if isinstance(referenced_column, str):
        referenced = next((key for key in parents if key != tested), tested)
        sql += _select([referenced_column], table_names[referenced])
    return sql


def _tested_parent(test: Node, parents: list[str], nodes: dict[str, Node]) -> str:
    if test.attached_node in parents:
        return test.attached_node
    model = str(test.test_metadata.arguments.get("model"))  # older manifests have only this
    return next((key for key in parents if f"'{nodes[key].name}'" in model), parents[-1])


def _metric_sql(metric: Node, nodes: dict[str, Node], table_names: dict[str, str]) -> str:
    """Write a query of each semantic model that supplies a metric's measures or filters."""
    parameters = metric.type_params
    inputs = parameters.get("input_measures") or []
    measures = [measure.get("name") for measure in inputs if isinstance(measure, dict)]
    filter_names = _ELEMENT_IN_FILTER.findall(json.dumps([metric.filter, parameters]))
    aggregation = parameters.get("metric_aggregation_params")
    parents = [nodes[key] for key in metric.depends_on.nodes if key in nodes]
    joined_filter_names = [
        name for name in filter_names if not any(name in parent.expressions for parent in parents)
    ]

    queries = []
    for model in nodes.values():
        if model.resource_type != "semantic_model":
            continue
        expressions = model.expressions
        if any(model is parent for parent in parents):
            values = [expressions[name] for name in measures if name in expressions]
            keys = [expressions[name] for name in filter_names if name in expressions]
            if isinstance(aggregation, dict):
                values.append(str(parameters.get("expr") or metric.name))
                if time := expressions.get(str(aggregation.get("agg_time_dimension"))):
                    keys.append(time)
        else:
            values = []
            keys = [expressions[name] for name in joined_filter_names if name in expressions]
        tables = [table_names[key] for key in model.depends_on.nodes if key in table_names]
        if tables and (values or keys):
            queries.append(_select(values, tables[0], keys))
    return "".join(queries)


def _select(values: list[str], table: str, keys: list[str] | None = None) -> str:
    grouping = f" GROUP BY {', '.join(f'({key})' for key in keys)}" if keys else ""
    items = ", ".join(f"({value}\n)" for value in values) or "1"
    return f"SELECT {items} FROM {table}{grouping};\n"  # noqa: S608 - it is parsed, never run
