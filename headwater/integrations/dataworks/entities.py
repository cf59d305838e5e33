"""The actions that make, read, change and delete entities."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from catalog.entity import EntityInfo
from catalog.errors import ConflictError, ForbiddenError, HeadwaterError, NotFoundError, quoted
from catalog.lazy_list import LazyList
from catalog.read.types import type_counts
from catalog.types.attributes import Kind, as_text
from catalog.vocabulary import Role
from headwater.integrations.dataworks.calls import Call, Json
from headwater.integrations.dataworks.identifiers import (
    entity_to_read,
    id_of,
    level_of,
    node_to_write,
)
from headwater.integrations.dataworks.lists import TIME_OR_NAME, filter_by, page_by_token, sort_by
from lineage.external_apis import selections
from lineage.external_apis.entity_list import EntityList
from lineage.external_apis.writer import Writer
from lineage.formats.dataworks import ids
from lineage.formats.dataworks.entities import (
    BUILT_IN,
    COLUMNS,
    COMMENT,
    PARENT,
    NewEntity,
    add_column_nodes,
    columns_in,
    plan_entity,
    properties_of,
)
from lineage.formats.documents import checked
from lineage.formats.resolver import EntityNode
from lineage.imports.attribute_values import client_value

_MOST_CREATED = 5
_MOST_DELETED = 10


def batch_create_meta_entities(call: Call) -> Json:
    rows = [row if isinstance(row, dict) else {} for row in call.json("Entities", list)]
    _check_batch([row.get("EntityType") for row in rows], _MOST_CREATED)
    results = [{"Name": row.get("Name"), "EntityType": row.get("EntityType")} for row in rows]
    with call.writer("Created entities") as writer:
        for row, result in zip(rows, results, strict=True):
            with _outcome_in(result):
                planned = plan_entity(checked(NewEntity, row), writer.resolver, call.validator)
                existing = planned.existing(writer.resolver)
                writer.require_writable(existing or planned.top)
                if existing:
                    result["Id"] = ids.id_of_node(existing)
                    raise ConflictError(f"The entity {result['Id']} already exists.")
                made = dict(planned.add_to_tree(writer.resolver))
                for node, properties in made.items():
                    writer.update(node, properties)
                result["Id"] = ids.id_of_node(next(iter(made)))
    return {"Results": results}


def batch_delete_meta_entities(call: Call) -> Json:
    wanted = call.comma_list("Ids")
    _check_batch([id_.partition(":")[0] for id_ in wanted], _MOST_DELETED)
    results = [{"Id": id_} for id_ in wanted]
    with call.writer("Deleted entities") as writer:
        for result in results:
            with _outcome_in(result):
                node = node_to_write(call, writer, result["Id"])
                result["Name"] = node.name
                result["EntityType"] = node.type
                writer.remove(node)
    return {"Results": results}


def update_meta_entity(call: Call) -> Json:
    id_ = call.required("Id")
    attributes = call.json("Attributes", dict)
    with call.writer("Updated an entity") as writer:
        node = node_to_write(call, writer, id_)
        level = level_of(node.type)
        if level and PARENT in attributes:
            parent = ids.find(writer.resolver, str(attributes.pop(PARENT)))
            if parent is not node.parent:
                raise HeadwaterError("An entity's parent cannot change.")
        if level == "table" and COLUMNS in attributes:
            _replace_columns(writer, node, attributes.pop(COLUMNS))
        custom = call.json("CustomAttributes", dict)
        changes = properties_of(node.type, node.role, attributes, custom, call.validator)
        if "Comment" in call.parameters:
            changes[COMMENT] = [call.parameters["Comment"]]
        if attributes:
            call.validator.require_complete(node.type, writer.properties(node) | changes)
        writer.update(node, changes)
    return {"Result": {"Id": id_, "Success": True}}


def get_meta_entity(call: Call) -> Json:
    listed = EntityList(call.reader, [entity_to_read(call, call.required("Id"))])
    return {"MetaEntity": _describe(call, listed, listed[0])}


def list_meta_entities(call: Call) -> Json:
    listed = _entities_of_type(call, call.required("EntityType"))
    entities = list(listed)
    for wanted in call.json("AttributeFilters", list):
        entities = [each for each in entities if _passes(_attributes(call, listed, each), wanted)]
    for wanted in call.json("CustomAttributeFilters", list):
        entities = [each for each in entities if _passes(custom_values(call, listed, each), wanted)]
    rows = [common_fields(listed, entity) | {"entity": entity} for entity in entities]
    rows = sort_by(call, filter_by(call, rows, ("Name", "Comment")), TIME_OR_NAME)

    def describe_page(page: slice) -> list[Json]:
        return [_describe(call, listed, row["entity"]) for row in rows[page]]

    return page_by_token(call, "MetaEntities", LazyList(len(rows), describe_page))


def common_fields(listed: EntityList, entity: EntityInfo) -> Json:
    """The fields that DataWorks gives of every kind of entity."""
    if entity.type.startswith("custom"):
        comment = listed.text(entity, COMMENT)
    else:
        comment = listed.properties(entity).description
    timestamps = listed.timestamps(entity)
    return {
        "Id": id_of(entity),
        "Name": entity.name,
        "Comment": comment,
        "CreateTime": timestamps.created,
        "ModifyTime": timestamps.changed,
    }


def custom_values(call: Call, listed: EntityList, entity: EntityInfo) -> dict[str, list[str]]:
    """The entity's values of custom attributes."""
    definitions = call.validator.definitions(entity.type, Role.from_word(entity.role))
    return {
        name: values
        for name, values in listed.properties(entity).values.items()
        if name in definitions and definitions[name].is_custom
    }


def _check_batch(types: list[object], most: int) -> None:
    if not 0 < len(types) <= most or any(each != types[0] for each in types):
        raise HeadwaterError(f"A batch holds 1 to {most} entities, all of one type.")


@contextmanager
def _outcome_in(result: Json) -> Iterator[None]:
    """Record in a row's result whether the block worked. Only a lack of rights ends the batch."""
    try:
        yield
    except ForbiddenError:
        raise
    except HeadwaterError as error:
        result["Success"] = False
        result["ErrorMessage"] = str(error)
    else:
        result["Success"] = True


def _replace_columns(writer: Writer, table: EntityNode, given: object) -> None:
    columns = dict(add_column_nodes(writer.resolver, table, columns_in(given)))
    for stored in writer.resolver.stored_children(table):
        if stored not in columns:
            writer.remove(stored)
    for column, properties in columns.items():
        writer.update(column, properties)


def _entities_of_type(call: Call, type_name: str) -> EntityList:
    reader = call.reader
    tree = call.validator.tree
    entity_type = tree.find(type_name)
    if entity_type is None or entity_type.pk not in type_counts(reader, tree):
        raise NotFoundError(f"The entity type {quoted(type_name)} is not found.")
    type_ids = tree.descendants([entity_type.pk])
    visible = selections.visible_entities(reader)
    return EntityList(reader, selections.with_type_among(reader, visible, type_ids))


def _describe(call: Call, listed: EntityList, entity: EntityInfo) -> Json:
    return {
        **common_fields(listed, entity),
        "EntityType": entity.type,
        "OwnerId": listed.timestamps(entity).creator,
        "Attributes": _attributes(call, listed, entity),
        "CustomAttributes": custom_values(call, listed, entity),
    }


def _attributes(call: Call, listed: EntityList, entity: EntityInfo) -> dict[str, str]:
    """The entity's values of its type's attributes, each as a text."""
    definitions = call.validator.definitions(entity.type)
    attributes = {}
    for name, values in listed.properties(entity).values.items():
        definition = definitions.get(name)
        if definition is None or definition.is_custom:
            continue
        if definition.kind == Kind.DATE:
            attributes[name] = as_text(client_value(definition, values))
        else:
            attributes[name] = listed.text(entity, name)
    level = level_of(entity.type)
    for name in BUILT_IN.get(level, ()):
        if text := listed.text(entity, name):
            attributes[name] = text
    if level and entity.parent:
        attributes[PARENT] = id_of(entity.parent)
    if level == "table":
        attributes[COLUMNS] = json.dumps(_columns(call, entity))
    return attributes


def _columns(call: Call, table: EntityInfo) -> list[Json]:
    columns = EntityList(call.reader, call.reader.ordered_children(table.id))
    return [
        {
            "name": column.name,
            "type": columns.properties(column).data_type,
            "comment": columns.text(column, COMMENT),
            "position": columns.properties(column).order,
        }
        for column in columns
    ]


def _passes(values: Json, wanted: Any) -> bool:
    """Whether the value under a filter's Key, or an item of it, is among the filter's Values."""
    if not (isinstance(wanted, dict) and isinstance(wanted.get("Values"), list)):
        raise HeadwaterError("A filter has a Key and Values.")
    own = values.get(str(wanted.get("Key")), [])
    if isinstance(own, str):
        own = [own, *map(as_text, _array_items(own))]
    return any(value in own for value in wanted["Values"])


def _array_items(text: str) -> list[Any]:
    try:
        return list(json.loads(text)) if text.startswith("[") else []
    except ValueError:
        return []
