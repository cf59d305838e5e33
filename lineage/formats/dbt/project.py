"""A dbt project as tables, the scripts that fill them, and what reads them."""

from sqlglot import exp

from catalog.batch import Batch
from catalog.vocabulary import DESCRIPTION, OWNER, SOURCE_CODE, EdgeKind, Role
from catalog.words import pluralise
from lineage.formats.base import ReadContext, without_collecting
from lineage.formats.dbt.artifacts import Catalog, Described, Manifest, Node
from lineage.formats.dbt.readers import stand_in
from lineage.formats.documents import read_document
from lineage.formats.files import InputFile
from lineage.formats.resolver import EntityNode
from lineage.formats.sql.claims import Claims
from lineage.formats.sql.dialects import Qualified, known_dialect, rules_of
from lineage.formats.sql.estate import folder_at, open_warehouse, report_faults
from lineage.formats.sql.links import Link, links_of
from lineage.formats.sql.model import Column, Flow, Script, Table
from lineage.formats.sql.replay import Replay
from lineage.formats.sql.search_path import name_at
from lineage.formats.sql.splitter import split

_PROJECTS_FOLDER = "dbt projects"
_ADAPTER_DIALECTS = {"synapse": "tsql", "glue": "spark", "greenplum": "postgres"}
_TABLE_TYPES = {"view": "View", "materialized_view": "Materialized View"}
_READERS = {  # the folder, type and role of what is no file of SQL
    "test": ("tests", "dbt Test", Role.PROCESS),
    "exposure": ("exposures", "dbt Exposure", Role.DATASET),
    "metric": ("metrics", "dbt Metric", Role.DATASET),
    "semantic_model": ("semantic models", "dbt Semantic Model", Role.DATASET),
    "saved_query": ("saved queries", "dbt Saved Report", Role.DATASET),
}


@without_collecting()
def read_project(manifest: InputFile, catalog: InputFile | None, reading: ReadContext) -> Batch:
    reading.progress(f"Reading {manifest.name}", 0)
    warehouse_tables = read_document(catalog, Catalog, reading) if catalog else Catalog()
    return _Project(read_document(manifest, Manifest, reading), warehouse_tables, reading).read()


class _Project:
    def __init__(self, manifest: Manifest, catalog: Catalog, reading: ReadContext) -> None:
        self._manifest, self._catalog, self._reading = manifest, catalog, reading
        adapter = manifest.metadata.adapter_type
        dialect = reading.sql.dialect or known_dialect(_ADAPTER_DIALECTS.get(adapter, adapter))
        self._rules = rules_of(dialect or "")
        self._warehouse, self._home = open_warehouse(self._rules, reading.resolver, reading.sql)
        self._claims = Claims(self._warehouse, self._home)
        self._nodes = manifest.all_nodes()
        self._tables = {k: self._table_of(k, n) for k, n in self._nodes.items() if n.is_relation}

    def read(self) -> Batch:
        scripts, replay = self._scripts(), Replay(self._warehouse)
        for script in scripts.values():
            replay.add(script)
        flows = replay.run()
        links = [*links_of(flows, self._rules), *self._dependencies(scripts, flows)]
        self._claims.add_tables()
        for key, node in self._nodes.items():
            if key in scripts:
                place = self._place_of(node)
                self._claims.add_script(scripts[key], place, is_shown=bool(node.sql))
                self._claims.batch.describe(place, {SOURCE_CODE: "" if node.sql else node.raw_code})
            self._describe(node, self._claims.place_of(self._tables.get(key) or scripts[key]))
            self._describe_columns(node, self._tables.get(key))
        self._claims.add_links(links)
        self._report(list(scripts.values()))
        return self._claims.batch.builder.build()

    def _table_of(self, key: str, node: Node) -> Table:
        parts = self._name_of(node)
        found = self._warehouse.find(parts, ()) if node.resource_type == "source" else None
        table = found or self._warehouse.define(parts, ())
        if node.resource_type != "source":
            table.type = _TABLE_TYPES.get(node.config.materialized, "Table")
        table.is_declared = True
        self._add_warehouse_columns(key, table)
        return table

    def _name_of(self, node: Node) -> Qualified:
        if piece := next(split(node.relation_name, self._rules), None):
            return name_at(piece.tokens, 0, self._rules) or (self._rules.stored(node.name),)
        is_quoted = self._rules.spelled("a").text == "a"  # dbt quotes, but not where capitals rule
        names = filter(None, (node.database, node.schema_name, node.alias or node.name))
        return tuple(self._rules.spelled(name, is_quoted=is_quoted) for name in names)

    def _add_warehouse_columns(self, key: str, table: Table) -> None:
        for found in self._catalog.columns_of(key):
            column = table.column(self._rules.stored(found.name))
            column.is_declared, column.data_type, table.is_closed = True, found.type, True
            column.comment = "" if self._documented(self._nodes[key], column) else found.comment

    def _documented(self, node: Node, column: Column) -> bool:
        name = column.name.text.casefold()
        return any(c.description and c.name.casefold() == name for c in node.columns.values())

    def _scripts(self) -> dict[str, Script]:
        relations = {key: self._in_sql(table) for key, table in self._tables.items()}
        return {
            key: Script(
                node.original_file_path if node.resource_type not in _READERS else key,
                node.sql or stand_in(node, self._nodes, relations),
                self._tables.get(key),
            )
            for key, node in self._nodes.items()
            if node.resource_type not in ("seed", "source")
        }

    def _in_sql(self, table: Table) -> str:
        names = (exp.to_identifier(part.text, quoted=True) for part in table.parts)
        return ".".join(name.sql(self._rules.dialect) for name in names)

    def _dependencies(self, scripts: dict[str, Script], flows: list[Flow]) -> list[Link]:
        """What dbt says that a node depends on, where its SQL has not shown that."""
        seen = {(table, flow.script) for flow in flows for table in flow.uses.tables}
        links = []
        for key, script in scripts.items():
            node, end = self._nodes[key], script.result or script
            is_known = bool(node.sql) and not script.faults
            for parent in self._parents(key):
                start = self._tables.get(parent) or scripts[parent]
                is_covered = script.text and self._nodes[parent].resource_type == "semantic_model"
                if (start, script) not in seen and start is not end and not is_covered:
                    kind = EdgeKind.FILTER if is_known else EdgeKind.DIRECT
                    is_complete = is_known or isinstance(start, Script)
                    links.append(Link(start, end, kind, script, is_complete, statements={"model"}))
        return links

    def _parents(self, key: str) -> list[str]:
        """An ephemeral model gives way to its own parents."""
        found, pending = {key: False}, list(self._nodes[key].depends_on.nodes)
        for parent in pending:
            if parent in self._nodes and parent not in found:
                found[parent] = self._nodes[parent].config.materialized != "ephemeral"
                pending += [] if found[parent] else self._nodes[parent].depends_on.nodes
        return [parent for parent, counts in found.items() if counts]

    def _place_of(self, node: Node) -> EntityNode:
        project = self._manifest.metadata.project_name or node.package_name
        package = [node.package_name] * (node.package_name != project)
        *folders, name = (node.original_file_path or node.name).replace("\\", "/").split("/")
        name = name if name.startswith(f"{node.name}.") else f"{node.name} ({name})"
        type_name, role = "dbt Script", Role.PROCESS
        if node.resource_type in _READERS:
            folder, type_name, role = _READERS[node.resource_type]
            folders, name = [folder], node.name
        places = self._home.resolver
        above = folder_at(
            places, self._home.provider, [_PROJECTS_FOLDER, project, *package, *folders]
        )
        return places.child(above, name, type_name, role, exact=True)

    def _describe(self, node: Node, place: EntityNode) -> None:
        said = {"label": node.label, "url": node.url, "maturity": node.maturity}
        said |= {"dbt type": node.type, "materialized": node.config.materialized * node.is_relation}
        self._claims.batch.describe(place, said | {OWNER: self._manifest.owners_of(node)})
        self._add_words(
            node, place, propagates=False
        )  # such as "nightly", which says nothing of data

    def _describe_columns(self, node: Node, table: Table | None) -> None:
        for documented in node.columns.values() if table else ():
            name = self._rules.spelled(documented.name.strip('"`[]') or documented.name)
            if table and (table.find(name) or not table.is_closed):
                place = self._claims.place_of(table.column(name))
                self._claims.batch.describe(place, {OWNER: documented.named_owners})
                self._add_words(documented, place, propagates=True)

    def _add_words(self, said: Described, place: EntityNode, *, propagates: bool) -> None:
        self._claims.batch.describe(place, {DESCRIPTION: said.description.strip()})
        for tag in said.all_tags:
            self._claims.batch.tag(place, tag, propagates=propagates)

    def _report(self, scripts: list[Script]) -> None:
        report_faults(scripts, self._reading)
        models = [node for node in self._nodes.values() if node.resource_type == "model"]
        if uncompiled := [node for node in models if not node.sql]:
            self._reading.warnings.append(
                f"There is no compiled SQL for {pluralise(len(uncompiled), 'model')}, such as "
                f"{uncompiled[0].name}, so only their tables are linked. "
                "`dbt docs generate` compiles them."
            )
