"""Translates between DataWorks' ids and entities."""

from catalog.entity import EntityInfo
from catalog.vocabulary import Role
from headwater.integrations.dataworks.calls import Call
from headwater.integrations.dataworks.errors import not_found
from lineage.external_apis.selections import role_of, with_role
from lineage.external_apis.writer import Writer
from lineage.formats.dataworks import ids
from lineage.formats.resolver import EntityNode


def id_of(entity: EntityInfo) -> str:
    depth_in_table = 0
    if entity.role == "field":
        depth_in_table = len(entity.parts) - len(entity.rolls_up_to.parts)
    return ids.id_of(entity.parts, entity.type, Role.from_word(entity.role), depth_in_table)


def level_of(type_name: str) -> str:
    """For a type that extends the table model: database, table or column. Else ""."""
    system_and_level = ids.extended(type_name)
    return system_and_level[1] if system_and_level else ""


def entity_to_read(call: Call, id_: str, role: Role | None = None) -> int:
    """The entity with this id. Raises unless the user may know its name, and it has the role."""
    node = ids.find(call.resolver, id_)
    entity = node.id if node else _crawled_entity(call, id_)
    if not entity or role not in (None, role_of(call.reader, entity)):
        raise not_found("entity", id_)
    return entity


def node_to_write(call: Call, writer: Writer, id_: str) -> EntityNode:
    """The node with this id. Raises unless the user may see it."""
    node = ids.find(writer.resolver, id_)
    if not (node and writer.can_see(node)):
        node = writer.visible_node(_crawled_entity(call, id_))
    if node is None:
        raise not_found("entity", id_)
    return node


def _crawled_entity(call: Call, id_: str) -> int:
    """The one entity that the id of a crawled object means as a dotted tail, or 0.

    Such an id starts with DataWorks' name for an instance, which Headwater does not know.
    """
    parts, role = ids.parts_of(id_)
    if id_.startswith(("custom", "/")) or role is None:
        return 0
    has_instance = bool(id_.split(":")[1])
    tail = ".".join(parts[1:] if has_instance else parts)
    found = with_role(call.reader, call.reader.match(tail), role)
    return int(found[0]) if len(found) == 1 else 0
