"""Guids and qualified names. Every entity has both, wherever it came from."""

import re
from collections.abc import Iterable

from catalog.errors import quoted
from catalog.paths import read_path
from catalog.read.external_ids import entities_called, ids_of
from headwater.integrations.atlas.calls import AtlasError, Call
from lineage.formats.atlas.items import GUID_SCHEME, NAME_SCHEME, QUALIFIED_NAME
from lineage.formats.resolver import EntityNode
from lineage.programs.row_resolver import RowResolver

_PREFIX = "00000000-0000-4000-8000-0000"


def guids_of(entities: Iterable[int]) -> dict[int, str]:
    """One from an export keeps the guid that it had."""
    ids = list(entities)
    return {entity: f"{_PREFIX}{entity:08x}" for entity in ids} | ids_of(GUID_SCHEME, ids)


def entity_with(guid: str) -> int:
    """It may have vanished. 0 if there never was one."""
    if re.fullmatch(f"{_PREFIX}[0-7][0-9a-f]{{7}}", guid):
        return int(guid.removeprefix(_PREFIX), 16)
    return next(iter(entities_called(GUID_SCHEME, guid)), 0)


def no_such_guid(guid: str) -> AtlasError:
    return AtlasError("404-00-005", f"Given instance guid {guid} is invalid/not found")


def qualified_name_of(places: RowResolver, place: EntityNode) -> str:
    record = places.record(place)
    return next(iter(record.properties.get(QUALIFIED_NAME, [])), "") if record else ""


def place_named(call: Call, places: RowResolver, type_name: str, name: str) -> EntityNode | None:
    """What has no qualified name goes by its path. This passes no gate."""
    living = filter(None, map(places.living, entities_called(NAME_SCHEME, name)))
    found = [place for place in living if qualified_name_of(places, place) == name]
    if (
        not found
        and name.startswith("/")
        and (place := places.at(r[-1].name for r in read_path(name)))
    ):
        found = [place, *places.namesakes(place)]
    return next(
        (p for p in found if not type_name or type_name in call.types.ancestors(p.type)), None
    )


def visible(call: Call, entity: int) -> bool:
    return entity < len(call.reader.visible) and bool(call.reader.visible[entity])


def guid_in_route(call: Call, guid: str = "", type_name: str = "") -> str:
    """A route names its entity by guid, or by type and qualified name."""
    if guid:
        return guid
    if call.types.category(type_name) != "ENTITY":
        raise AtlasError("404-00-001", f"There is no entity type {quoted(type_name)}.")
    name = call.parameter(f"attr:{QUALIFIED_NAME}")
    place = place_named(call, RowResolver(), type_name, name)
    if not (place and visible(call, place.id)):
        raise AtlasError("404-00-009", f"No {type_name} has the {QUALIFIED_NAME} {quoted(name)}.")
    return guids_of([place.id])[place.id]


def entity_in_route(call: Call, guid: str = "", type_name: str = "") -> int:
    guid = guid_in_route(call, guid, type_name)
    if not visible(call, entity := entity_with(guid)):
        raise no_such_guid(guid)
    return entity
