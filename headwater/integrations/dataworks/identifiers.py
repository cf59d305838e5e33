"""From an id to its entity, and back."""

from catalog.entity import EntityInfo
from catalog.errors import NotFoundError, quoted
from catalog.vocabulary import Role
from headwater.integrations.dataworks.calls import Call, Json
from lineage.formats.dataworks import ids
from lineage.formats.resolver import EntityNode
from lineage.programs.row_resolver import RowResolver
from lineage.programs.shown import Shown
from lineage.programs.writer import Writer


def id_of(entity: EntityInfo) -> str:
    fields = len(entity.parts) - len(entity.rolls_up_to.parts) if entity.role == "field" else 0
    return ids.id_of(entity.parts, entity.type, Role.from_word(entity.role), fields)


def missing(id_: str) -> NotFoundError:
    return NotFoundError(f"The entity {quoted(id_)} is not found: it does not exist.")


def place_to_write(call: Call, writer: Writer, id_: str) -> EntityNode:
    place = ids.find(writer.resolver, id_)
    if not (place and writer.may_see(place)):
        place = writer.resolver.living(_by_names(call, id_))
    if not (place and writer.may_see(place)):
        raise missing(id_)
    return place


def entity_to_read(call: Call, id_: str, *roles: Role) -> int:
    place, reader = ids.find(RowResolver(), id_), call.reader
    is_known = place and place.id < len(reader.named) and reader.named[place.id]
    entity = place.id if place and is_known else _by_names(call, id_)
    if not reader.named[entity] or (roles and reader.state.role[entity] not in roles):
        raise missing(id_)
    return entity


def _by_names(call: Call, id_: str) -> int:
    """A crawled object's id, as DataWorks would spell it, still finds its table by name."""
    parts, role = ids.parts_of(id_)
    if id_.startswith(("custom", "/")) or role is None:
        return 0
    has_instance = bool(id_.split(":")[1])
    found = call.reader.match(".".join(parts[has_instance:]))
    found = found[call.reader.state.role[found] == role]
    return int(found[0]) if len(found) == 1 else 0


def common_fields(each: Shown) -> Json:
    return {
        "Id": id_of(each.entity),
        "Name": each.entity.name,
        "Comment": each.text("comment")
        if each.entity.type.startswith("custom")
        else each.facts.description,
        "CreateTime": each.created,
        "ModifyTime": each.changed,
    }


def custom_values(call: Call, each: Shown) -> dict[str, list[str]]:
    known = call.attributes.of(each.entity.type, each.role)
    return {
        name: values
        for name, values in each.facts.values.items()
        if name in known and known[name].is_custom
    }
