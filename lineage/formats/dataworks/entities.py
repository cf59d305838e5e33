"""Entities and lineage as DataWorks describes them, checked and given their places."""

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
BUILT_IN = {
    "database": ("technicalMetadata.location",),
    "table": ("tableType", "partitionKeys"),
    "column": (),
}
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
_WORD = re.compile(r"[A-Za-z0-9_]{1,64}")
_TASK_TYPE = re.compile(r"custom-[A-Za-z0-9_-]{1,64}")
_MOST_ATTRIBUTES, _LONGEST_KEY, _LONGEST_VALUE = 20, 64, 128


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
    id: NameText = Field(alias="Id")
    name: str = Field("", alias="Name")
    attributes: dict[str, str] = Field(default_factory=dict, alias="Attributes")


class Task(End):
    type: str = Field(alias="Type")


@dataclass(frozen=True)
class Planned:
    """Checked, and not yet in the tree."""

    above: list[tuple[str, str]]  # the names and types that lead to it from `top`
    top: EntityNode
    name: str
    type: str
    role: Role
    properties: Properties
    columns: dict[str, Properties] = field(default_factory=dict)

    def existing(self, places: EntityResolver) -> EntityNode | None:
        return places.at([*self.top.parts, *(name for name, _ in self.above), self.name], self.role)

    def placed(self, places: EntityResolver) -> list[tuple[EntityNode, Properties]]:
        parent = self.top
        for name, type_name in self.above:
            parent = places.child(parent, name, type_name, Role.CONTAINER, exact=True)
        place = places.child(parent, self.name, self.type, self.role, exact=True)
        return [(place, self.properties), *place_columns(places, place, self.columns)]


def plan_entity(new: NewEntity, places: EntityResolver, validator: Validator) -> Planned:
    if not validator.is_defined(new.type) or not new.type.startswith("custom_"):
        raise NotFoundError(f"The entity type {quoted(new.type)} is not found.")
    if not _NAME.fullmatch(new.name):
        raise HeadwaterError(
            f"The name {quoted(new.name)} is not a letter and up to 63 letters, digits or _."
        )
    system, level = ids.extended(new.type) or ("", "")
    role, given = ids.LEVELS.get(level, Role.DATASET), dict(new.attributes)
    parent = str(given.pop(PARENT, None) or "") if level else ""
    columns = columns_in(given.pop(COLUMNS, None)) if level == "table" else {}
    said = properties_of(new.type, role, given, new.custom, validator) | {COMMENT: [new.comment]}
    said = {name: values for name, values in said.items() if any(values)}
    validator.require_whole(new.type, said)
    if not level:
        above = [(ids.PROVIDER, "Provider"), (new.type.removeprefix(ids.CUSTOM_ENTITY), "Folder")]
        return Planned(above, places.root, new.name, new.type, role, said)
    if level == "column":
        raise HeadwaterError(f"Columns are made only through their table's attribute {COLUMNS}.")
    if not parent:
        raise HeadwaterError(f"The attribute {PARENT} is required.")
    if level == "database":
        if not (found := re.fullmatch(rf"custom_{re.escape(system)}:([^:]+)", parent)):
            raise HeadwaterError(f"The {PARENT} should be like custom_{system}:site.")
        return Planned(
            [(system, "Provider"), (found[1], "Instance")],
            places.root,
            new.name,
            new.type,
            role,
            said,
        )
    database = ids.find(places, parent)
    if not database or database.type != f"custom_{system}-database":
        raise NotFoundError(f"The database {quoted(parent)} is not found.")
    return Planned([], database, new.name, new.type, role, {"tableType": ["TABLE"]} | said, columns)


def properties_of(
    type_name: str, role: Role, given: dict[str, Any], custom: dict[str, Any], validator: Validator
) -> Properties:
    _, level = ids.extended(type_name) or ("", "")
    built_in = {name: value for name, value in given.items() if name in BUILT_IN.get(level, ())}
    others = {name: value for name, value in given.items() if name not in built_in}
    if many := [
        name for name, value in custom.items() if isinstance(value, list) and len(value) > 1
    ]:
        raise HeadwaterError(f"The custom attribute {quoted(many[0])} takes one value at most.")
    single = {name: next(iter(v), None) if isinstance(v, list) else v for name, v in custom.items()}
    said = validator.own(type_name, built_in) | validator.own(type_name, others, is_strict=True)
    return said | validator.custom(type_name, role, single)


def columns_in(given: object) -> dict[str, Properties]:
    text = given if isinstance(given, str) else json.dumps(given or [])
    try:
        columns = checked(RootModel[list[NewColumn]], parse_json(text.encode() or b"[]")).root
    except HeadwaterError as error:
        raise HeadwaterError(f"In {COLUMNS}: {error}") from None
    if len({column.name for column in columns}) < len(columns) or any(
        ":" in c.name for c in columns
    ):
        raise HeadwaterError(f"In {COLUMNS}: a name comes twice, or holds a colon.")
    return {
        c.name: {
            DATA_TYPE: [c.type],
            COMMENT: list(filter(None, [c.comment])),
            POSITION: [str(n if c.position is None else c.position)],
        }
        for n, c in enumerate(columns, 1)
    }


def place_columns(
    places: EntityResolver, table: EntityNode, columns: dict[str, Properties]
) -> list[tuple[EntityNode, Properties]]:
    type_name = f"{table.type.removesuffix('-table')}-column"
    return [
        (places.child(table, name, type_name, Role.FIELD, exact=True), said)
        for name, said in columns.items()
    ]


def check_end(end: End) -> None:
    """An undeclared end is made as it is named, so its name has rules."""
    _check_map(end.attributes)
    if end.id.startswith(ids.UNDECLARED):
        words = [*end.id.removeprefix(ids.UNDECLARED).split(":", 1), end.name or "x"]
        if len(words) < 3 or not all(map(_WORD.fullmatch, words)):
            raise HeadwaterError(
                f"In {quoted(end.id)}, each part has up to 64 letters, digits or _."
            )


def place_undeclared(places: EntityResolver, end: End) -> tuple[EntityNode, Properties]:
    kind, _, name = end.id.partition(":")
    folder = places.child(places.provider(ids.PROVIDER), kind, "Folder", Role.CONTAINER, exact=True)
    said = {name: [value] for name, value in ({"name": end.name} | end.attributes).items() if value}
    return places.child(folder, name, kind, Role.DATASET, exact=True), said


def place_task(places: EntityResolver, task: Task) -> tuple[EntityNode, Properties]:
    """The task, and the properties of its edge."""
    _check_map(task.attributes)
    if not (_WORD.fullmatch(task.id) and _TASK_TYPE.fullmatch(task.type)):
        raise HeadwaterError(
            "A task's id has up to 64 letters, digits or _, and its type is like custom-sql."
        )
    place = places.provider(ids.PROVIDER)
    for name in ("Tasks", task.type):
        place = places.child(place, name, "Folder", Role.CONTAINER, exact=True)
    said = {name: [value] for name, value in task.attributes.items()}
    return places.child(place, task.id, "Task", Role.PROCESS, exact=True), said


def _check_map(attributes: dict[str, str]) -> None:
    too_long = any(len(k) > _LONGEST_KEY or len(v) > _LONGEST_VALUE for k, v in attributes.items())
    if too_long or len(attributes) > _MOST_ATTRIBUTES:
        raise HeadwaterError(
            f"Attributes are at most {_MOST_ATTRIBUTES}, with keys of up to {_LONGEST_KEY} "
            f"and values of up to {_LONGEST_VALUE} characters."
        )
