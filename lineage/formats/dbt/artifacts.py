"""The parts of dbt's artifacts that are read, across their versions."""

from functools import cached_property
from typing import Any

from pydantic import AliasChoices, ConfigDict, Field

from lineage.formats.documents import Document, NameText


class Owner(Document):
    name: str = ""
    email: str | list[str] = ""

    @property
    def names(self) -> list[str]:
        """The owner's name or, without one, the addresses."""
        if self.name:
            return [self.name]
        emails = [self.email] if isinstance(self.email, str) else self.email
        return [email for email in emails if email]


class Config(Document):
    model_config = ConfigDict(extra="allow")

    materialized: str = ""
    tags: list[str] | str = ""
    meta: dict[str, Any] = Field(default_factory=dict)


class Described(Document):
    """What a node and a documented column have in common."""

    name: NameText
    description: str = ""
    tags: list[str] = Field(default_factory=list)
    meta: dict[str, Any] = Field(default_factory=dict)
    config: Config = Field(default_factory=Config)
    data_type: str = ""
    constraints: list[dict[str, Any]] = Field(default_factory=list)

    @property
    def all_tags(self) -> list[str]:
        configured = self.config.tags
        if isinstance(configured, str):
            configured = [configured]
        return sorted({*self.tags, *configured} - {""})

    @property
    def named_owners(self) -> list[str]:
        """The owners in `meta`, where a project may put a name, an object or a list of either."""
        given = (self.config.meta | self.meta).get("owner")
        owners = given if isinstance(given, list) else [given]
        names = []
        for owner in owners:
            name = (owner.get("name") or owner.get("email")) if isinstance(owner, dict) else owner
            if isinstance(name, str) and name:
                names.append(name)
        return names


class Dependencies(Document):
    nodes: list[str] = Field(default_factory=list)
    macros: list[str] = Field(default_factory=list)


class Macro(Document):
    name: NameText
    package_name: str = ""
    original_file_path: str = ""
    macro_sql: str = ""
    depends_on: Dependencies = Field(default_factory=Dependencies)


class InlinedModel(Document):
    """An ephemeral model, as the common table expression that a reader's compiled SQL holds."""

    id: str
    sql: str = ""


class Fixture(Document):
    """The rows that a unit test gives to an input, or expects."""

    input: str = ""
    rows: list[dict[str, Any]] | str = ""
    format: str = "dict"


class TestKind(Document):
    name: str = ""
    arguments: dict[str, Any] = Field(default_factory=dict, alias="kwargs")


class Element(Document):
    """An entity, dimension or measure of a semantic model."""

    model_config = ConfigDict(extra="allow")

    name: NameText
    expr: str = ""
    description: str = ""


class Node(Described):
    """Anything in a manifest: a model, seed, source, test, exposure, metric or group."""

    model_config = ConfigDict(extra="allow")

    resource_type: str
    source_name: str = ""
    version: str = ""
    latest_version: str = ""
    package_name: str = ""
    original_file_path: str = ""
    database: str = ""
    schema_name: str = Field("", alias="schema")
    alias: str = Field("", validation_alias=AliasChoices("alias", "identifier"))
    relation_name: str = ""
    raw_code: str = Field("", validation_alias=AliasChoices("raw_code", "raw_sql"))
    compiled_code: str = Field("", validation_alias=AliasChoices("compiled_code", "compiled_sql"))
    compiled: bool = False
    extra_ctes: list[InlinedModel] = Field(default_factory=list)
    language: str = "sql"
    depends_on: Dependencies = Field(default_factory=Dependencies)
    columns: dict[str, Described] = Field(default_factory=dict)
    group: str = ""
    owner: Owner = Field(default_factory=Owner)
    type: str = ""
    label: str = ""
    url: str = ""
    maturity: str = ""
    column_name: str = ""
    attached_node: str = ""
    test_metadata: TestKind = Field(default_factory=TestKind)
    entities: list[Element] = Field(default_factory=list)
    dimensions: list[Element | str] = Field(default_factory=list)
    measures: list[Element] = Field(default_factory=list)
    type_params: dict[str, Any] = Field(default_factory=dict)
    filter: Any = None
    query_params: dict[str, Any] = Field(default_factory=dict)
    given: list[Fixture] = Field(default_factory=list)
    expect: Fixture = Field(default_factory=Fixture)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """All that is set on it and has no field here, whether in its config or beside that."""
        given = [*(self.model_extra or {}).items(), *(self.config.model_extra or {}).items()]
        return {name.replace("-", "_"): value for name, value in given if value}

    @property
    def is_ephemeral(self) -> bool:
        return self.config.materialized == "ephemeral"

    @property
    def is_relation(self) -> bool:
        """Whether it is a table or view in the database."""
        kinds = ("model", "seed", "snapshot", "source")
        return self.resource_type in kinds and not self.is_ephemeral

    @property
    def sql(self) -> str:
        return self.compiled_code if self.language == "sql" else ""

    @cached_property
    def expressions(self) -> dict[str, str]:
        """The SQL of each element of a semantic model, by name."""
        elements = [*self.entities, *self.dimensions, *self.measures]
        return {
            element.name: element.expr or element.name
            for element in elements
            if isinstance(element, Element)
        }


class Metadata(Document):
    adapter_type: str = ""
    project_name: str = ""


class Manifest(Document):
    metadata: Metadata
    nodes: dict[str, Node]
    sources: dict[str, Node] = Field(default_factory=dict)
    exposures: dict[str, Node] = Field(default_factory=dict)
    metrics: dict[str, Node] = Field(default_factory=dict)
    semantic_models: dict[str, Node] = Field(default_factory=dict)
    saved_queries: dict[str, Node] = Field(default_factory=dict)
    unit_tests: dict[str, Node] = Field(default_factory=dict)
    functions: dict[str, Node] = Field(default_factory=dict)
    macros: dict[str, Macro] = Field(default_factory=dict)
    groups: dict[str, Node] = Field(default_factory=dict)

    def all_nodes(self) -> dict[str, Node]:
        """Return all nodes. Seeds come before sources, as the two can be one table."""
        nodes = self.nodes | self.sources | self.exposures | self.semantic_models | self.metrics
        return nodes | self.saved_queries | self.unit_tests | self.functions

    def owners_of(self, node: Node) -> list[str]:
        of_group = (group.owner.names for group in self.groups.values() if group.name == node.group)
        return node.named_owners or node.owner.names or next(of_group, [])


class WarehouseColumn(Document):
    name: NameText
    type: str = ""
    index: int = 0
    comment: str = ""


class WarehouseTable(Document):
    columns: dict[str, WarehouseColumn] = Field(default_factory=dict)


class Catalog(Document):
    """dbt's catalog.json, which lists the columns that it found in the database."""

    nodes: dict[str, WarehouseTable] = Field(default_factory=dict)
    sources: dict[str, WarehouseTable] = Field(default_factory=dict)

    def columns_of(self, key: str) -> list[WarehouseColumn]:
        table = self.nodes.get(key) or self.sources.get(key)
        return sorted(table.columns.values(), key=lambda column: column.index) if table else []
