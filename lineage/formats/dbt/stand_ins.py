"""Writes SQL to stand in for what dbt or its semantic layer does without any in the manifest.

It is parsed like any model's, which gives these nodes their column lineage. It is never run.
"""
# ruff: noqa: S608

import re
from collections import defaultdict
from functools import cached_property

from lineage.formats.dbt.artifacts import Node
from lineage.formats.dbt.process import strings_in
from lineage.formats.dbt.tables import ProjectTables

_ONE_COLUMN_TESTS = ("unique", "not_null", "accepted_values", "relationships")
_METRIC_FIELD = "value"
_ELEMENT_CALL = re.compile(r"(?:Dimension|Entity|Metric)\(([^()]*)")


def snapshot_columns(node: Node) -> dict[str, str]:
    """The columns that dbt adds to a snapshot, each with SQL that has the same origins."""
    settings = node.settings
    time = f"({settings['updated_at']})" if "updated_at" in settings else "NULL"
    keys = [f"({key})" for key in strings_in(settings.get("unique_key"))]
    added = {
        "dbt_scd_id": f"md5(concat({', '.join([*keys, time])}))",
        "dbt_updated_at": time,
        "dbt_valid_from": time,
        "dbt_valid_to": time,
    }
    if settings.get("hard_deletes") == "new_record":
        added["dbt_is_deleted"] = "NULL"
    renamed = settings.get("snapshot_meta_column_names")
    names = renamed if isinstance(renamed, dict) else {}
    return {str(names.get(name) or name): value for name, value in added.items()}


class StandIns:
    def __init__(self, tables: ProjectTables) -> None:
        self._tables = tables
        self._nodes = tables.nodes

    def sql_of(self, node: Node) -> str:
        """Queries that read the columns that a node uses. The text is empty if none are known."""
        parents = self._tables.parents_of(node)
        if not parents:
            return ""
        if node.resource_type == "semantic_model":
            return self._semantic_model(node, parents[0])
        if node.resource_type == "metric":
            return self._metric(node, parents)
        if node.resource_type in ("saved_query", "exposure"):
            metrics = [key for key in parents if self._nodes[key].resource_type == "metric"]
            queries = [self._select(["*"], key) for key in metrics]
            return ";\n".join(queries + self._filters(node.query_params, []))
        return self._test(node, parents)

    def snapshot(self, node: Node, query: str) -> str:
        """A snapshot's query, with the columns that dbt adds to it."""
        items = ", ".join(f"{value} AS {name}" for name, value in snapshot_columns(node).items())
        return f"SELECT *, {items} FROM ({query.rstrip().rstrip(';')}\n) AS dbt_snapshot"

    def _test(self, test: Node, parents: list[str]) -> str:
        if test.test_metadata.name not in _ONE_COLUMN_TESTS or not test.column_name:
            return ""
        tested = self.tested_parent(test, parents)
        conditions = list(strings_in(test.settings.get("where")))
        sql = self._select([f"({test.column_name}\n)"], tested, conditions)
        referenced_column = test.test_metadata.arguments.get("field")
        if isinstance(referenced_column, str):
            referenced = next((key for key in parents if key != tested), tested)
            sql += ";\n" + self._select([f"({referenced_column}\n)"], referenced)
        return sql

    def tested_parent(self, test: Node, parents: list[str]) -> str:
        if test.attached_node in parents:
            return test.attached_node
        model = str(test.test_metadata.arguments.get("model"))  # older manifests have only this
        return next((key for key in parents if f"'{self._nodes[key].name}'" in model), parents[-1])

    def _semantic_model(self, node: Node, model: str) -> str:
        quoted = self._tables.quoted
        elements = [*node.entities, *node.dimensions, *node.measures]
        items = [
            f"({each.expr or each.name}\n) AS {quoted(each.name)}"
            for each in elements
            if not isinstance(each, str)
        ]
        return self._select(items, model) if items else ""

    def _metric(self, metric: Node, parents: list[str]) -> str:
        """A query whose one column has all that the metric is made of."""
        quoted = self._tables.quoted
        parameters = metric.type_params
        models = [key for key in parents if self._nodes[key].resource_type == "semantic_model"]
        metrics = [key for key in parents if self._nodes[key].resource_type == "metric"]
        if len(models) + len(metrics) < len(parents):
            return ""  # a metric from before semantic models, which is linked table by table

        values = [(quoted(_METRIC_FIELD), key) for key in metrics]
        measures = set(strings_in([parameters.get("input_measures"), parameters.get("measure")]))
        for key in models:
            model = self._nodes[key]
            values += [(quoted(each.name), key) for each in model.measures if each.name in measures]
            if parameters.get("metric_aggregation_params"):
                expression = f"({parameters.get('expr') or metric.name}\n)"
                values += [(expression, table) for table in self._tables.parents_of(model)[:1]]
        queries = [
            self._select([f"{value} AS {quoted(_METRIC_FIELD)}"], key) for value, key in values
        ]
        if not queries:
            return ""
        settings = [metric.filter, {name: v for name, v in parameters.items() if name != "expr"}]
        return "\nUNION ALL ".join(queries + self._filters(settings, models, measures))

    def _filters(
        self, settings: object, models: list[str], measures: set[str] | None = None
    ) -> list[str]:
        """Queries that filter by the elements that some settings name, or that measures imply."""
        text = " ".join(strings_in(settings))
        names: dict[str, dict[str, None]] = defaultdict(dict)
        for key in models:
            model = self._nodes[key]
            used = [each for each in model.measures if each.name in (measures or ())]
            implied = [model.settings.get("defaults"), *(each.model_extra for each in used)]
            words = set(re.findall(r"\w+", " ".join([text, *strings_in(implied, ["description"])])))
            keys = (each for each in model.expressions if each not in (measures or ()))
            names[key] |= dict.fromkeys(name for name in keys if name in words)
        # An element may lie in any semantic model that entities lead to, as in `customer__region`.
        for arguments in _ELEMENT_CALL.findall(text):
            for path in re.findall(r"\w+", arguments):
                for name in path.split("__"):
                    holders = self._holders.get(name, [])
                    is_own = path.endswith(name) and any(key in models for key in holders)
                    for key in holders:
                        if key in models or not is_own:
                            is_metric = self._nodes[key].resource_type == "metric"
                            names[key][_METRIC_FIELD if is_metric else name] = None
        quoted = self._tables.quoted
        return [
            self._select(["NULL"], key, list(map(quoted, elements)))
            for key, elements in names.items()
        ]

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        """For each name, the semantic models that have such an element, and the metric so named."""
        holders = defaultdict(list)
        for key, node in self._nodes.items():
            if node.resource_type == "semantic_model":
                for name in node.expressions:
                    holders[name].append(key)
        for key, node in self._nodes.items():
            if node.resource_type == "metric":
                holders[node.name] = holders[node.name] or [key]
        return holders

    def _select(self, items: list[str], key: str, conditions: list[str] | None = None) -> str:
        tests = " AND ".join(f"({condition}\n) IS NOT NULL" for condition in conditions or [])
        where = f" WHERE {tests}" if tests else ""
        return f"SELECT {', '.join(items)} FROM {self._tables.name_in_sql(key)}{where}"
