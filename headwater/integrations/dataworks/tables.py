"""Databases, tables and columns, from whichever source they came."""

import json
from contextlib import suppress

import numpy as np

from catalog.arrays import Ints, ints
from catalog.errors import NotFoundError
from catalog.vocabulary import DESCRIPTION, Role
from headwater.integrations.dataworks.calls import BY_TIME_OR_NAME, Call, Json
from headwater.integrations.dataworks.identifiers import (
    common_fields,
    custom_values,
    entity_to_read,
    id_of,
    missing,
    place_to_write,
)
from lineage.formats.dataworks import ids
from lineage.formats.dataworks.entities import properties_of
from lineage.programs.shown import Shown, shown
from lineage.tags.entity_tags import entity_tags_of


def _one(call: Call, role: Role) -> Shown:
    return shown(call.reader, [entity_to_read(call, call.required("Id"), role)])[0]


def _parent(each: Shown) -> str:
    return id_of(each.entity.parent) if each.entity.parent else ""


def _database(each: Shown) -> Json:
    location = each.text("technicalMetadata.location") or each.text("location")
    return common_fields(each) | {"ParentMetaEntityId": _parent(each), "LocationUri": location}


def _partition_keys(table: Shown) -> list[str]:
    with suppress(ValueError, TypeError):
        return list(map(str, json.loads(table.text("partitionKeys"))))
    return []


def _table(each: Shown) -> Json:
    return common_fields(each) | {
        "ParentMetaEntityId": _parent(each),
        "TableType": each.text("tableType") or each.entity.type.upper(),
        "PartitionKeys": _partition_keys(each),
        "TechnicalMetadata": {"Owner": ", ".join(each.facts.owners)},
    }


def _columns(call: Call, table: int) -> dict[int, Json]:
    (whole,) = shown(call.reader, [table])
    keys = _partition_keys(whole)
    return {
        each.entity.id: common_fields(each)
        | {
            "TableId": id_of(whole.entity),
            "Type": each.facts.data_type,
            "Position": position if each.facts.order is None else each.facts.order,
            "PartitionKey": each.entity.name in keys,
            "BusinessMetadata": {
                "Description": each.text(DESCRIPTION),
                "CustomAttributes": custom_values(call, each),
            },
        }
        for position, each in enumerate(shown(call.reader, call.reader.ordered_children(table)), 1)
        if each.role == Role.FIELD
    }


def get_database(call: Call) -> Json:
    return {"Database": _database(_one(call, Role.CONTAINER))}


def get_table(call: Call) -> Json:
    each = _one(call, Role.DATASET)
    if not call.flag("IncludeBusinessMetadata"):
        return {"Table": _table(each)}
    marks = entity_tags_of(call.reader).marks(ints([each.entity.id]))[each.entity.id]
    tags = [
        {"Key": m.tag.name, "Value": m.holding} for m in marks if m.holding in ("own", "inherited")
    ]
    business = {
        "Readme": each.text(DESCRIPTION),
        "CustomAttributes": custom_values(call, each),
        "Tags": tags,
    }
    return {"Table": _table(each) | {"BusinessMetadata": business}}


def get_column(call: Call) -> Json:
    column = entity_to_read(call, call.required("Id"), Role.FIELD)
    return {"Column": _columns(call, int(call.reader.state.tree.parent[column]))[column]}


def _tables_below(call: Call) -> Ints:
    """`/` is the whole catalog."""
    reader, id_ = call.reader, call.required("ParentMetaEntityId")
    below = (
        np.flatnonzero(reader.visible)
        if id_ == "/"
        else reader.descendants(ints([entity_to_read(call, id_)]))
    )
    return ints(np.sort(below[reader.visible[below] & (reader.state.role[below] == Role.DATASET)]))


def list_databases(call: Call) -> Json:
    """Whatever holds tables counts as one, and so does an empty database."""
    reader, id_ = call.reader, call.required("ParentMetaEntityId")
    try:
        holders = reader.state.tree.parent[_tables_below(call)]
        children = (
            reader.children(entity_to_read(call, id_)) if id_.startswith("custom_") else ints()
        )
    except NotFoundError:
        if not id_.startswith("custom_"):
            raise
        holders = children = ints()  # such a source is never created
    found = list(map(_database, shown(reader, np.union1d(holders, children))))
    return call.page(
        "Databases", call.ordered(call.matching(found, "Name", "Comment"), BY_TIME_OR_NAME)
    )


def list_tables(call: Call) -> Json:
    found = call.matching(
        list(map(_table, shown(call.reader, _tables_below(call)))), "Name", "Comment"
    )
    types = call.listed("TableTypes")
    found = [table for table in found if not types or table["TableType"] in types]
    return call.page("Tables", call.ordered(found, BY_TIME_OR_NAME | {"TableType": None}))


def list_columns(call: Call) -> Json:
    columns = _columns(call, entity_to_read(call, call.required("TableId"), Role.DATASET))
    found = call.matching(list(columns.values()), "Name", "Comment")
    return call.page("Columns", call.ordered(found, dict.fromkeys(("Position", "Name"))))


def _update_business_metadata(call: Call, role: Role, text: str) -> Json:
    with call.writing("Edited business metadata") as writer:
        place = place_to_write(call, writer, call.required("Id"))
        if place.role != role:
            raise missing(call.given["Id"])
        changes = properties_of(
            place.type, role, {}, call.json("CustomAttributes", dict), call.attributes
        )
        if ids.extended(place.type):
            writer.update(place, changes)
            changes = {}
        if text in call.given or "CustomAttributes" not in call.given:
            changes[DESCRIPTION] = [call.given.get(text, "")]
        writer.annotate(place, changes)
    return {}


def update_table_business_metadata(call: Call) -> Json:
    return _update_business_metadata(call, Role.DATASET, "Readme")


def update_column_business_metadata(call: Call) -> Json:
    return _update_business_metadata(call, Role.FIELD, "Description")


ACTIONS = (
    get_database,
    get_table,
    get_column,
    list_databases,
    list_tables,
    list_columns,
    update_table_business_metadata,
    update_column_business_metadata,
)
