"""Guids and qualified names. Every entity has both, wherever it came from."""

import re
from collections.abc import Iterable

from catalog.errors import quoted
from catalog.read.external_ids import entities_with_id, external_ids_of
from headwater.integrations.atlas.calls import Call
from headwater.integrations.atlas.errors import NO_SUCH_NAME, NO_SUCH_TYPE, AtlasError, no_such_guid
from lineage.external_apis.row_resolver import RowResolver
from lineage.external_apis.writer import Writer
from lineage.formats.atlas.items import GUID_SCHEME, NAME_SCHEME, QUALIFIED_NAME
from lineage.formats.atlas.type_system import TypeSystem
from lineage.formats.resolver import EntityNode

_GUID_PREFIX = "00000000-0000-4000-8000-0000"
_OWN_GUID = re.compile(f"{_GUID_PREFIX}([0-7][0-9a-f]{{7}})")


def guids_of(entities: Iterable[int]) -> dict[int, str]:
    """Each entity's guid: the one that it had in an export, or else one made from its id."""
    ids = list(entities)
    own = {entity: f"{_GUID_PREFIX}{entity:08x}" for entity in ids}
    return own | external_ids_of(GUID_SCHEME, ids)


def entity_with_guid(guid: str) -> int:
    """The entity that has or had this guid, or 0. It may be hidden from the user."""
    if own := _OWN_GUID.fullmatch(guid):
        return int(own[1], 16)
    return next(iter(entities_with_id(GUID_SCHEME, guid)), 0)


def is_placeholder(guid: str) -> bool:
    """Whether this stands for no stored entity: clients number new ones -1, -2 and so on."""
    return not guid or guid.startswith("-")


def qualified_name_of(resolver: RowResolver, node: EntityNode) -> str:
    """The qualified name that a stored entity was given, or ""."""
    return next(iter(resolver.rows.properties(node.id).get(QUALIFIED_NAME, [])), "")


def nodes_named(
    resolver: RowResolver, types: TypeSystem, name: str, type_name: str = ""
) -> list[EntityNode]:
    """The entities with this qualified name, or else at this path. Some may be hidden."""
    living = filter(None, map(resolver.living, entities_with_id(NAME_SCHEME, name)))
    found = [node for node in living if qualified_name_of(resolver, node) == name]
    if not found and name.startswith("/"):
        found = sorted(resolver.at_path(name), key=lambda node: node.role)
    return [node for node in found if not type_name or type_name in types.ancestors(node.type)]


def entity_named(call: Call, name: str, type_name: str = "") -> int | None:
    """The entity with this qualified name that the user may see."""
    nodes = nodes_named(call.resolver, call.types, name, type_name)
    return next((node.id for node in nodes if call.reader.can_see(node.id)), None)


def guid_in_route(call: Call, guid: str = "", type_name: str = "") -> str:
    """The guid of the entity that a route names: by its guid, or by type and qualified name."""
    if guid:
        return guid
    if call.types.category(type_name) != "ENTITY":
        raise AtlasError(NO_SUCH_TYPE, f"There is no entity type {quoted(type_name)}.")
    name = call.parameter(f"attr:{QUALIFIED_NAME}")
    entity = entity_named(call, name, type_name)
    if entity is None:
        raise AtlasError(NO_SUCH_NAME, f"No {type_name} has the {QUALIFIED_NAME} {quoted(name)}.")
    return guids_of([entity])[entity]


def entity_in_route(call: Call, guid: str = "", type_name: str = "") -> int:
    """The entity that a route names. Raises unless the user may see it."""
    guid = guid_in_route(call, guid, type_name)
    entity = entity_with_guid(guid)
    if not call.reader.can_see(entity):
        raise no_such_guid(guid)
    return entity


def node_with_guid(writer: Writer, guid: str) -> EntityNode:
    """The node to write to. Raises unless the user may see it."""
    node = writer.visible_node(entity_with_guid(guid))
    if node is None:
        raise no_such_guid(guid)
    return node
