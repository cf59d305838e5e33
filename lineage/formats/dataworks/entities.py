"""Checks entities and lineage as DataWorks describes them, and adds them to the tree."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field, RootModel

from catalog.batch.properties import Properties
from catalog.errors import HeadwaterError, NotFoundError, quoted
from catalog.vocabulary import DATA_TYPE, POSITION, Role
from lineage.formats.base import Validator
from lineage.formats.dataworks import ids
from lineage.formats.documents import Document, NameText, checked, parse_json
from lineage.formats.resolver import EntityNode, EntityResolver

COMMENT = "comment"
PARENT = "parentMetaEntityId"
COLUMNS = "columns"
# The attributes that each level has without any definition.
BUILT_IN = {
    "database": ("technicalMetadata.location",),
    "table": ("tableType", "partitionKeys"),
    "column": (),
}
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
_WORD = re.compile(r"[A-Za-z0-9_]{1,64}")
_TASK_TYPE = re.compile(r"custom-[A-Za-z0-9_-]{1,64}")
_MOST_ATTRIBUTES = 20
_LONGEST_KEY = 64
_LONGEST_VALUE = 128


class NewEntity(Document):
    type: str = Field(alias="EntityType")
    name: str = Field(alias="Name")
    comment: str = Field("", alias="Comment")
    attributes: dict[str, Any] = Field(default_factory=dict, alias="Attributes")
    custom: dict[str, Any] = Field(default_factory=dict, alias="CustomAttributes")


class NewColumn(Document):
    name: NameText
    type: NameText
    comment: str = ""
    position: int | None = None


class End(Document):
    """One end of a lineage relationship."""

    id: NameText = Field(alias="Id")
    name: str = Field("", alias="Name")
    attributes: dict[str, str] = Field(default_factory=dict, alias="Attributes")


class Task(End):
    type: str = Field(alias="Type")


@dataclass(frozen=True)
class PlannedEntity:
    """A new entity that has been checked, and is not yet in the tree."""

    top: EntityNode  # the nearest ancestor that is sure to exist
    containers: list[tuple[str, str]]  # the names and types that lead to it from `top`
    name: str
    type: str
    role: Role
    properties: Properties
    columns: dict[str, Properties] = field(default_factory=dict)

    def existing(self, resolver: EntityResolver) -> EntityNode | None:
        """Return the entity that already has its path, if there is one."""
        container_names = [name for name, _ in self.containers]
        return resolver.at([*self.top.parts, *container_names, self.name], self.role)

    def add_to_tree(self, resolver: EntityResolver) -> list[tuple[EntityNode, Properties]]:
        """Make its node and then its columns', and return each with its properties."""
        parent = self.top
        for name, type_name in self.containers:
            parent = resolver.child(parent, name, type_name, Role.CONTAINER, exact=True)
        node = resolver.child(parent, self.name, self.type, self.role, exact=True)
        return [(node, self.properties), *add_column_nodes(resolver, node, self.columns)]


def plan_entity(new: NewEntity, resolver: EntityResolver, validator: Validator) -> PlannedEntity:
    """Check a new entity against DataWorks' rules and its type, and work out where it goes."""
    if not validator.is_defined(new.type) or not new.type.startswith("custom_"):
        raise NotFoundError(f"The entity type {quoted(new.type)} is not found.")
    if not _NAME.fullmatch(new.name):
        raise HeadwaterError(
            f"The name {quoted(new.name)} is not a letter and up to 63 letters, digits or _."
        )
    system, level = ids.extended(new.type) or ("", "")
    role = ids.LEVELS.get(level, Role.DATASET)
    attributes = dict(new.attributes)
    parent_id = str(attributes.pop(PARENT, None) or "") if level else ""
    columns = columns_in(attributes.pop(COLUMNS, None)) if level == "table" else {}
    properties = properties_of(new.type, role, attributes, new.custom, validator)
    properties[COMMENT] = [new.comment]
    properties = {name: values for name, values in properties.items() if any(values)}
    validator.require_complete(new.type, properties)

    if level == "column":
        raise HeadwaterError(f"Columns are made only through their table's attribute {COLUMNS}.")
    if level and not parent_id:
        raise HeadwaterError(f"The attribute {PARENT} is required.")
    if level == "table":
        top = _find_database(resolver, system, parent_id)
        containers = []
        properties = {"tableType": ["TABLE"]} | properties
    elif level == "database":
        top = resolver.root
        containers = [(system, "Provider"), (_instance_in(parent_id, system), "Instance")]
    else:
        top = resolver.root
        folder = new.type.removeprefix(ids.CUSTOM_ENTITY)
        containers = [(ids.PROVIDER, "Provider"), (folder, "Folder")]
    return PlannedEntity(
        top=top,
        containers=containers,
        name=new.name,
        type=new.type,
        role=role,
        properties=properties,
        columns=columns,
    )


def _instance_in(parent_id: str, system: str) -> str:
    found = re.fullmatch(rf"custom_{re.escape(system)}:([^:]+)", parent_id)
    if not found:
        raise HeadwaterError(f"The {PARENT} should be like custom_{system}:site.")
    return found[1]


def _find_database(resolver: EntityResolver, system: str, database_id: str) -> EntityNode:
    database = ids.find(resolver, database_id)
    if not database or database.type != f"custom_{system}-database":
        raise NotFoundError(f"The database {quoted(database_id)} is not found.")
    return database


def properties_of(
    type_name: str, role: Role, given: dict[str, Any], custom: dict[str, Any], validator: Validator
) -> Properties:
    """Check an entity's own and custom attributes, and return them as properties."""
    single_values = {}
    for name, value in custom.items():
        values = value if isinstance(value, list) else [value]
        if len(values) > 1:
            raise HeadwaterError(f"The custom attribute {quoted(name)} takes one value at most.")
        single_values[name] = values[0] if values else None
    _, level = ids.extended(type_name) or ("", "")
    built_in = {name: value for name, value in given.items() if name in BUILT_IN.get(level, ())}
    defined = {name: value for name, value in given.items() if name not in built_in}
    return (
        validator.own(type_name, built_in)
        | validator.own(type_name, defined, is_strict=True)
        | validator.custom(type_name, role, single_values)
    )


def columns_in(given: object) -> dict[str, Properties]:
    """Read a table's attribute `columns`, a list or its JSON, into each column's properties."""
    text = given if isinstance(given, str) else json.dumps(given or [])
    try:
        columns = checked(RootModel[list[NewColumn]], parse_json(text.encode() or b"[]")).root
    except HeadwaterError as error:
        raise HeadwaterError(f"In {COLUMNS}: {error}") from None
    names = {column.name for column in columns}
    if len(names) < len(columns) or any(":" in name for name in names):
        raise HeadwaterError(f"In {COLUMNS}: a name comes twice, or holds a colon.")
    return {
        column.name: {
            DATA_TYPE: [column.type],
            COMMENT: [column.comment] if column.comment else [],
            POSITION: [str(number if column.position is None else column.position)],
        }
        for number, column in enumerate(columns, 1)
    }


def add_column_nodes(
    resolver: EntityResolver, table: EntityNode, columns: dict[str, Properties]
) -> list[tuple[EntityNode, Properties]]:
    """Make the nodes of a table's columns, and return each with its properties."""
    type_name = f"{table.type.removesuffix('-table')}-column"
    return [
        (resolver.child(table, name, type_name, Role.FIELD, exact=True), properties)
        for name, properties in columns.items()
    ]


def check_end(end: End) -> None:
    """Check an end's attributes and, if it is undeclared and so is made as named, its id."""
    _check_attributes(end.attributes)
    if not end.id.startswith(ids.UNDECLARED):
        return
    kind, _, name = end.id.removeprefix(ids.UNDECLARED).partition(":")
    words = [kind, name, end.name] if end.name else [kind, name]
    if not all(map(_WORD.fullmatch, words)):
        raise HeadwaterError(f"In {quoted(end.id)}, each part has up to 64 letters, digits or _.")


def add_undeclared_node(resolver: EntityResolver, end: End) -> tuple[EntityNode, Properties]:
    """Make the node of an end that exists only in lineage, and return it with its properties."""
    kind, _, name = end.id.partition(":")
    provider = resolver.provider(ids.PROVIDER)
    folder = resolver.child(provider, kind, "Folder", Role.CONTAINER, exact=True)
    attributes = {"name": end.name} | end.attributes
    properties = {key: [value] for key, value in attributes.items() if value}
    return resolver.child(folder, name, kind, Role.DATASET, exact=True), properties


def add_task_node(resolver: EntityResolver, task: Task) -> tuple[EntityNode, Properties]:
    """Check a task and make its node. Return that, and the properties of its edge."""
    _check_attributes(task.attributes)
    if not (_WORD.fullmatch(task.id) and _TASK_TYPE.fullmatch(task.type)):
        raise HeadwaterError(
            "A task's id has up to 64 letters, digits or _, and its type is like custom-sql."
        )
    parent = resolver.provider(ids.PROVIDER)
    for name in ("Tasks", task.type):
        parent = resolver.child(parent, name, "Folder", Role.CONTAINER, exact=True)
    properties = {name: [value] for name, value in task.attributes.items()}
    return resolver.child(parent, task.id, "Task", Role.PROCESS, exact=True), properties


def _check_attributes(attributes: dict[str, str]) -> None:
    too_long = any(
        len(key) > _LONGEST_KEY or len(value) > _LONGEST_VALUE for key, value in attributes.items()
    )
    if too_long or len(attributes) > _MOST_ATTRIBUTES:
        raise HeadwaterError(
            f"Attributes are at most {_MOST_ATTRIBUTES}, with keys of up to {_LONGEST_KEY} "
            f"and values of up to {_LONGEST_VALUE} characters."
        )
