"""Turns a dbt project into tables, the scripts that fill them, and what reads them."""

from sqlglot import exp

from catalog.batch import Batch
from catalog.vocabulary import DESCRIPTION, OWNER, SOURCE_CODE, EdgeKind, Role
from catalog.words import pluralise
from lineage.formats.base import ReadContext, garbage_collection_paused
from lineage.formats.dbt.artifacts import Catalog, Described, Manifest, Node
from lineage.formats.dbt.stand_ins import stand_in_sql
from lineage.formats.documents import read_document
from lineage.formats.files import InputFile
from lineage.formats.resolver import EntityNode
from lineage.formats.sql.batch import add_problems, folder_at, open_warehouse
from lineage.formats.sql.claims import SqlClaims
from lineage.formats.sql.dialects import QualifiedName, known_dialect, rules_of
from lineage.formats.sql.edges import SqlEdge, edges_of
from lineage.formats.sql.model import Column, Flow, Script, Table
from lineage.formats.sql.replay import Replay
from lineage.formats.sql.splitter import name_at, split

_PROJECTS_FOLDER = "dbt projects"
_ADAPTER_DIALECTS = {"synapse": "tsql", "glue": "spark", "greenplum": "postgres"}
_TABLE_TYPES = {"view": "View", "materialized_view": "Materialized View"}
# The folder, entity type and role of each kind of node that only reads the project's tables.
_CONSUMERS = {
    "test": ("tests", "dbt Test", Role.PROCESS),
    "exposure": ("exposures", "dbt Exposure", Role.DATASET),
    "metric": ("metrics", "dbt Metric", Role.DATASET),
    "semantic_model": ("semantic models", "dbt Semantic Model", Role.DATASET),
    "saved_query": ("saved queries", "dbt Saved Report", Role.DATASET),
}


@garbage_collection_paused()
def read_project(
    manifest_file: InputFile, catalog_file: InputFile | None, context: ReadContext
) -> Batch:
    context.progress(f"Reading {manifest_file.name}", 0)
    catalog = read_document(catalog_file, Catalog, context) if catalog_file else Catalog()
    manifest = read_document(manifest_file, Manifest, context)
    return _Project(manifest, catalog, context).read()


class _Project:
    """One project's nodes, tables and scripts, all kept by the keys that dbt gives its nodes."""

    def __init__(self, manifest: Manifest, catalog: Catalog, context: ReadContext) -> None:
        self._manifest = manifest
        self._catalog = catalog
        self._context = context
        adapter = manifest.metadata.adapter_type
        dialect = context.sql.dialect or known_dialect(_ADAPTER_DIALECTS.get(adapter, adapter))
        self._rules = rules_of(dialect or "")
        self._warehouse, self._destination = open_warehouse(
            self._rules, context.resolver, context.sql
        )
        self._claims = SqlClaims(self._warehouse, self._destination)
        self._nodes = manifest.all_nodes()
        self._tables = {
            key: self._define_table(key, node)
            for key, node in self._nodes.items()
            if node.is_relation
        }

    def read(self) -> Batch:
        scripts = self._scripts()
        replay = Replay(self._warehouse)
        for script in scripts.values():
            replay.add(script)
        flows = replay.run()
        edges = edges_of(flows, self._rules) + self._dependency_edges(scripts, flows)

        self._claims.add_tables()
        for key, node in self._nodes.items():
            if key in scripts:
                self._add_script(node, scripts[key])
            table = self._tables.get(key)
            self._describe(node, self._claims.node_of(table or scripts[key]))
            if table:
                self._describe_columns(node, table)
        self._claims.add_edges(edges)
        add_problems(list(scripts.values()), self._context)
        self._warn_of_uncompiled_models()
        return self._claims.batch.builder.build()

    def _define_table(self, key: str, node: Node) -> Table:
        """Declare a node's table, with the columns that catalog.json lists for it."""
        parts = self._table_name(node)
        if node.resource_type == "source":
            table = self._warehouse.find(parts, ()) or self._warehouse.define(parts, ())
        else:
            table = self._warehouse.define(parts, ())
            table.type = _TABLE_TYPES.get(node.config.materialized, "Table")
        table.is_declared = True
        for listed in self._catalog.columns_of(key):
            table.is_closed = True
            column = table.column(self._rules.stored_name(listed.name))
            column.is_declared = True
            column.data_type = listed.type
            column.comment = "" if _has_description(node, column) else listed.comment
        return table

    def _table_name(self, node: Node) -> QualifiedName:
        rules = self._rules
        if span := next(split(node.relation_name, rules), None):
            return name_at(span.tokens, 0, rules) or (rules.stored_name(node.name),)
        # dbt quotes names, except in databases that fold them to capitals.
        is_quoted = rules.sql_name("a").text == "a"
        names = filter(None, (node.database, node.schema_name, node.alias or node.name))
        return tuple(rules.sql_name(name, is_quoted=is_quoted) for name in names)

    def _scripts(self) -> dict[str, Script]:
        table_names = {key: self._quoted_name(table) for key, table in self._tables.items()}
        return {
            key: Script(
                name=key if node.resource_type in _CONSUMERS else node.original_file_path,
                text=node.sql or stand_in_sql(node, self._nodes, table_names),
                result=self._tables.get(key),
            )
            for key, node in self._nodes.items()
            if node.resource_type not in ("seed", "source")
        }

    def _quoted_name(self, table: Table) -> str:
        names = (exp.to_identifier(part.text, quoted=True) for part in table.parts)
        return ".".join(name.sql(self._rules.dialect) for name in names)

    def _dependency_edges(self, scripts: dict[str, Script], flows: list[Flow]) -> list[SqlEdge]:
        """Make an edge for each dependency that dbt lists and the node's SQL does not show."""
        shown_in_sql = {(table, flow.script) for flow in flows for table in flow.uses.tables}
        edges = []
        for key, script in scripts.items():
            end = script.result or script
            is_understood = bool(self._nodes[key].sql) and not script.errors
            for parent in self._parents(key):
                start = self._tables.get(parent) or scripts[parent]
                if start is end or (start, script) in shown_in_sql:
                    continue
                if script.text and self._nodes[parent].resource_type == "semantic_model":
                    continue  # the stand-in reads that model's table instead
                kind = EdgeKind.FILTER if is_understood else EdgeKind.DIRECT
                is_complete = is_understood or isinstance(start, Script)
                edges.append(SqlEdge(start, end, kind, script, is_complete, statements={"model"}))
        return edges

    def _parents(self, key: str) -> list[str]:
        """List what a node depends on, with each ephemeral model replaced by its own parents."""
        parents = []
        visited = {key}
        queue = list(self._nodes[key].depends_on.nodes)
        for parent in queue:
            if parent in visited or parent not in self._nodes:
                continue
            visited.add(parent)
            if self._nodes[parent].config.materialized == "ephemeral":
                queue += self._nodes[parent].depends_on.nodes
            else:
                parents.append(parent)
        return parents

    def _add_script(self, node: Node, script: Script) -> None:
        """Claim a node's script. Without compiled SQL it shows its raw code, never a stand-in."""
        entity = self._script_entity(node)
        self._claims.add_script(script, entity, keeps_text=bool(node.sql))
        self._claims.batch.describe(entity, {SOURCE_CODE: "" if node.sql else node.raw_code})

    def _script_entity(self, node: Node) -> EntityNode:
        project = self._manifest.metadata.project_name or node.package_name
        path = [_PROJECTS_FOLDER, project]
        if node.package_name != project:
            path.append(node.package_name)
        if node.resource_type in _CONSUMERS:
            folder, type_name, role = _CONSUMERS[node.resource_type]
            path.append(folder)
            name = node.name
        else:
            *folders, name = (node.original_file_path or node.name).replace("\\", "/").split("/")
            path += folders
            if not name.startswith(f"{node.name}."):  # one file may define several nodes
                name = f"{node.name} ({name})"
            type_name = "dbt Script"
            role = Role.PROCESS
        parent = folder_at(self._destination, path)
        return self._context.resolver.child(parent, name, type_name, role, exact=True)

    def _describe(self, node: Node, entity: EntityNode) -> None:
        properties = {
            "label": node.label,
            "url": node.url,
            "maturity": node.maturity,
            "dbt type": node.type,
            "materialized": node.config.materialized if node.is_relation else "",
            OWNER: self._manifest.owners_of(node),
        }
        self._claims.batch.describe(entity, properties)
        # A node's tags, such as "nightly", say nothing of its data.
        self._add_description_and_tags(node, entity, propagates=False)

    def _describe_columns(self, node: Node, table: Table) -> None:
        for documented in node.columns.values():
            name = self._rules.sql_name(documented.name.strip('"`[]') or documented.name)
            if table.find(name) or not table.is_closed:
                entity = self._claims.node_of(table.column(name))
                self._claims.batch.describe(entity, {OWNER: documented.named_owners})
                self._add_description_and_tags(documented, entity, propagates=True)

    def _add_description_and_tags(
        self, described: Described, entity: EntityNode, *, propagates: bool
    ) -> None:
        self._claims.batch.describe(entity, {DESCRIPTION: described.description.strip()})
        for tag in described.all_tags:
            self._claims.batch.tag(entity, tag, propagates=propagates)

    def _warn_of_uncompiled_models(self) -> None:
        models = [node for node in self._nodes.values() if node.resource_type == "model"]
        if uncompiled := [node for node in models if not node.sql]:
            self._context.warnings.append(
                f"There is no compiled SQL for {pluralise(len(uncompiled), 'model')}, such as "
                f"{uncompiled[0].name}, so only their tables are linked. "
                "`dbt docs generate` compiles them."
            )


def _has_description(node: Node, column: Column) -> bool:
    """Whether the project describes a column, which overrules the database's comment."""
    name = column.name.text.casefold()
    return any(
        documented.description and documented.name.casefold() == name
        for documented in node.columns.values()
    )
