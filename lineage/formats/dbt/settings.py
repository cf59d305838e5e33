"""Follows the settings by which dbt uses columns outside a node's query, and audits all others."""

import re

from catalog.errors import quoted
from lineage.formats.dbt.artifacts import Node
from lineage.formats.dbt.process import Process, columns_named, strings_in
from lineage.formats.dbt.stand_ins import snapshot_columns
from lineage.formats.dbt.tables import ProjectTables
from lineage.formats.sql.model import Column, Table
from lineage.formats.sql.query.scope import mention_column

# These make their table anew, with whatever columns the query has.
_REBUILT = frozenset(
    ["", "table", "view", "ephemeral", "materialized_view", "dynamic_table", "external", "seed"]
)
_FOLLOWS_ITS_QUERY = ("append_new_columns", "sync_all_columns")

# These name the columns that decide which rows are replaced, in a table that is kept.
_DECIDING_ROWS = frozenset(["unique_key", "check_cols", "incremental_predicates", "predicates"])
_NAMING_COLUMNS = frozenset(
    [
        "bucketed_by", "cluster_by", "clustered_by", "dist", "distributed_by", "event_time",
        "indexes", "liquid_clustered_by", "merge_update_columns", "order_by", "partition_by",
        "partitioned_by", "sharding_key", "sort", "time_spine", "updated_at", "zorder",
    ]
)  # fmt: skip
_OF_SOURCES = frozenset(["loaded_at_field", "freshness", "event_time"])
_KEYWORDS = ("all", "auto", "even")  # that such a setting may hold in place of a column
_KEYS_OF_KEYWORDS = ("data_type", "granularity", "type", "name", "period")
_READ_ELSEWHERE = frozenset(
    [
        "contract", "hard_deletes", "loaded_at_query",
        "on_schema_change", "post_hook", "pre_hook", "snapshot_meta_column_names", "sql_header",
        "where",
    ]
)  # fmt: skip
_HARMLESS = frozenset(
    [
        "access", "alias", "batch_size", "begin", "build_path", "cache", "checksum", "column_types",
        "compiled_path", "compiled_sql", "created_at", "database", "dbt_valid_to_current",
        "defaults", "defer_relation", "delimiter", "deprecation_date", "doc_blocks", "docs",
        "error_if", "export_as", "exports", "file_format", "file_key_name", "fqn", "functions",
        "grants", "group", "identifier", "incremental_strategy", "labels", "latest_version_pointer",
        "loader", "location_root", "merge_exclude_columns", "metadata", "metrics", "model",
        "node_relation", "on_configuration_change", "on_error", "overrides", "packages",
        "patch_path", "path", "persist_docs", "primary_entity", "query_tag", "quoting", "raw_sql",
        "refs", "root_path", "schema", "severity", "snowflake_warehouse", "sort_type",
        "source_description", "source_meta", "sources", "static_analysis", "store_failures_as",
        "strategy", "table_type", "target_database", "target_lag", "target_schema", "tblproperties",
        "time_granularity", "unique_id", "unrendered_config", "unrendered_database",
        "unrendered_schema", "vars", "versions", "warn_if",
    ]
)  # fmt: skip
_SNAPSHOT_STRATEGIES = (None, "timestamp", "check")


def keeps_its_table(node: Node) -> bool:
    """Whether each run writes into the table that earlier runs made."""
    is_model = node.resource_type == "model"
    return node.resource_type == "snapshot" or (
        is_model and node.config.materialized not in _REBUILT
    )


def apply_settings(process: Process, tables: ProjectTables) -> None:
    """Record what a node's settings need of its table, once its query has been replayed."""
    node = process.node
    table = process.result
    if table and node.resource_type in ("model", "snapshot"):
        _fix_columns(process, table)
        for name in sorted(node.settings.keys() & (_DECIDING_ROWS | _NAMING_COLUMNS)):
            if name in _NAMING_COLUMNS or keeps_its_table(node):
                _follow(process, table, name, tables)
        if node.resource_type == "snapshot":
            _decide_rows(process, columns_named(" ".join(snapshot_columns(node)), table))
        if _has_contract(node):
            _follow_contract(process, table, tables)
    _audit_settings(process, tables_around(process, tables))


def apply_source_settings(process: Process, table: Table, tables: ProjectTables) -> None:
    """Record the columns by which dbt learns when a source's rows came."""
    for name in sorted(process.node.settings.keys() & _OF_SOURCES):
        columns = _columns_in_setting(process, table, name, tables)
        process.needs |= dict.fromkeys(columns)
    _audit_settings(process, [table])


def tables_around(process: Process, tables: ProjectTables) -> list[Table]:
    """A process's own table, those that it reads, and those that dbt says it depends on."""
    parents = (tables.by_key[key] for key in tables.parents_of(process.node))
    return list(dict.fromkeys(filter(None, [process.result, *process.tables_read, *parents])))


def _audit_settings(process: Process, tables: list[Table]) -> None:
    node = process.node
    known = _HARMLESS | _READ_ELSEWHERE | _DECIDING_ROWS | _NAMING_COLUMNS | _OF_SOURCES
    for name, value in node.settings.items():
        is_default = name == "fail_calc" and value == "count(*)"
        # Beside the config, dbt gives the key that it has inferred from tests.
        is_inferred = name == "primary_key" and name not in (node.config.model_extra or {})
        if name not in known and not is_default and not is_inferred:
            reason = f"The setting {quoted(name)} is not followed, and may name a column."
            keys = value if isinstance(value, dict) else []
            process.audit(" ".join([*keys, *strings_in(value)]), tables, reason)
    if (
        node.resource_type == "snapshot"
        and node.settings.get("strategy") not in _SNAPSHOT_STRATEGIES
    ):
        reason = "The snapshot has a strategy of its own, which may use any column."
        process.audit(str(node.settings["strategy"]), tables, reason, takes_every_column=True)


def _fix_columns(process: Process, table: Table) -> None:
    """dbt fills an incremental model's table by the names of the columns that it already has."""
    node = process.node
    on_schema_change = node.settings.get("on_schema_change")
    is_incremental = node.config.materialized == "incremental"
    if node.resource_type != "model" or not keeps_its_table(node):
        return
    if is_incremental and on_schema_change in _FOLLOWS_ITS_QUERY:
        return
    for flow in process.filling_flows:
        flow.kind = "insert"
        flow.uses.by_position.add(table)  # a column that it gained would be missing from the query
        flow.uses.named.update(*(value.unnamed for _, value in flow.assignments))
        flow.uses.named.update(*(copied.columns for copied in flow.copied_tables))
    if on_schema_change == "fail" or not is_incremental:
        _forbid_new_columns(process)


def _forbid_new_columns(process: Process) -> None:
    for flow in process.filling_flows:
        starred = (column for _, value in flow.assignments for column in value.unnamed)
        flow.uses.by_position.update((column.table for column in starred), flow.copied_tables)


def _follow(process: Process, table: Table, name: str, tables: ProjectTables) -> None:
    columns = _columns_in_setting(process, table, name, tables)
    for column in columns:
        process.need_result_column(column)
    if name in _DECIDING_ROWS:
        _decide_rows(process, columns)
    elif keeps_its_table(process.node) and name != "updated_at":
        process.needs |= dict.fromkeys(columns)


def _decide_rows(process: Process, columns: list[Column]) -> None:
    """Record that dbt compares these columns of a table that it keeps, to choose its rows."""
    for flow in process.filling_flows:
        flow.filters = flow.filters.union(columns)
    if not process.filling_flows:
        process.needs |= dict.fromkeys(columns)


def _columns_in_setting(
    process: Process, table: Table, name: str, tables: ProjectTables
) -> list[Column]:
    """The table's columns that a setting names. What else it may name makes a gap."""
    value = process.node.settings[name]
    texts = [text for text in strings_in(value, _KEYS_OF_KEYWORDS) if text.lower() not in _KEYWORDS]
    expressions = [text for text in texts if not text.isidentifier()]
    if not table.is_closed:
        for text in filter(str.isidentifier, texts):
            mention_column(table, tables.rules.sql_name(text))
    code = "\n".join(expressions)
    reason = f"The setting {quoted(name)} may name columns that are not known."
    if re.search(r"\bselect\b|\{\{", code, re.I):
        others = [*tables.named_in(code), *tables_around(process, tables)]
        process.audit(code, dict.fromkeys(others), reason)
    elif not table.is_closed:
        process.audit(code, [table], reason)
    return columns_named("\n".join(texts), table)


def _has_contract(node: Node) -> bool:
    contract = node.settings.get("contract")
    return isinstance(contract, dict) and bool(contract.get("enforced"))


def _follow_contract(process: Process, table: Table, tables: ProjectTables) -> None:
    """A contract fixes the query's columns. Its foreign keys need columns of other tables."""
    node = process.node
    for column in table.columns:
        process.need_result_column(column)
    _forbid_new_columns(process)
    for described in (node, *node.columns.values()):
        for constraint in described.constraints:
            if constraint.get("type") == "foreign_key":
                parts = [constraint.get(key) for key in ("to", "to_columns", "expression")]
                process.needs |= dict.fromkeys(
                    _referenced_columns(" ".join(strings_in(parts)), tables)
                )


def _referenced_columns(code: str, tables: ProjectTables) -> list[Column]:
    words = re.sub(r"[(')]", " ", code)
    return [column for table in tables.named_in(words) for column in columns_named(words, table)]
