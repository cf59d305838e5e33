"""SQL that stands for what has none of its own: uncompiled tests, semantic models and metrics."""

import json
import re

from lineage.formats.dbt.artifacts import Node

_ELEMENT_IN_FILTER = re.compile(r"(?:Dimension|Entity)\(\s*['\\\"]+(?:\w+?__)*(\w+)")
_ONE_COLUMN_TESTS = ("unique", "not_null", "accepted_values", "relationships")


def stand_in(node: Node, nodes: dict[str, Node], relations: dict[str, str]) -> str:
    """`relations` are the tables' names in SQL, by their nodes' keys."""
    read = [key for key in node.depends_on.nodes if key in relations]
    if node.resource_type == "semantic_model" and read:
        return _select(list(node.expressions.values()), relations[read[0]])
    if node.resource_type == "metric":
        return _of_metric(node, nodes, relations)
    if node.test_metadata.name not in _ONE_COLUMN_TESTS or not node.column_name or not read:
        return ""
    tested = node.attached_node if node.attached_node in read else _tested(node, read, nodes)
    queries = [_select([node.column_name], relations[tested])]
    if isinstance(field := node.test_metadata.arguments.get("field"), str):
        queries.append(_select([field], relations[next((k for k in read if k != tested), tested)]))
    return "".join(queries)


def _tested(test: Node, read: list[str], nodes: dict[str, Node]) -> str:
    said = str(test.test_metadata.arguments.get("model"))
    return next((key for key in read if f"'{nodes[key].name}'" in said), read[-1])


def _of_metric(metric: Node, nodes: dict[str, Node], relations: dict[str, str]) -> str:
    parameters, queries = metric.type_params, []
    measures = [
        m.get("name") for m in parameters.get("input_measures") or [] if isinstance(m, dict)
    ]
    filtering = _ELEMENT_IN_FILTER.findall(json.dumps([metric.filter, parameters]))
    aggregation = parameters.get("metric_aggregation_params")
    own = [nodes[key] for key in metric.depends_on.nodes if key in nodes]
    for model in (node for node in nodes.values() if node.resource_type == "semantic_model"):
        is_own, known = any(model is node for node in own), model.expressions
        values = [known[name] for name in measures if is_own and name in known]
        keys = [
            known[name]
            for name in filtering
            if name in known and (is_own or not any(name in n.expressions for n in own))
        ]
        if is_own and isinstance(aggregation, dict):
            values.append(str(parameters.get("expr") or metric.name))
            keys += filter(None, [known.get(str(aggregation.get("agg_time_dimension")))])
        table = next((relations[key] for key in model.depends_on.nodes if key in relations), None)
        if table and (values or keys):
            queries.append(_select(values, table, keys))
    return "".join(queries)


def _select(values: list[str], relation: str, keys: list[str] | None = None) -> str:
    grouping = f" GROUP BY {', '.join(f'({key})' for key in keys)}" if keys else ""
    shown = ", ".join(f"({value}\n)" for value in values) or "1"
    return f"SELECT {shown} FROM {relation}{grouping};\n"  # noqa: S608 - it is parsed, never run
