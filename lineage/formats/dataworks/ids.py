"""Ids such as `custom_erp-table:site::shop::sale`. They follow from an entity's place, and back."""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

from catalog.errors import HeadwaterError, quoted
from catalog.paths import read_path
from catalog.vocabulary import Role
from catalog.words import words_in
from lineage.formats.resolver import EntityNode, EntityResolver

PROVIDER = "DataWorks"
CUSTOM_ENTITY = "custom_entity-"
UNDECLARED = "custom-"
LEVELS = {"database": Role.CONTAINER, "table": Role.DATASET, "column": Role.FIELD}
_EXTENDED = re.compile(r"custom_(.+)-(database|table|column)")


def extended(type_name: str) -> tuple[str, str] | None:
    """The system and the level of a type that extends the table model."""
    found = None if type_name.startswith(CUSTOM_ENTITY) else _EXTENDED.fullmatch(type_name)
    return (found[1], found[2]) if found else None


def id_of(parts: Sequence[str], type_name: str, role: Role, fields: int = 0) -> str:
    """`fields` is how many of the last parts lie inside a table."""
    if len(parts) == 3 and parts[:2] == (PROVIDER, type_name.removeprefix(CUSTOM_ENTITY)):
        return f"{type_name}:{parts[2]}"
    system, level = extended(type_name) or ("", "")
    if system == parts[0] and len(parts) == 3 + list(LEVELS).index(level):
        return ":".join([type_name, parts[1], "", parts[2], *([""] * (len(parts) > 3)), *parts[3:]])
    if type_name == "Instance" and len(parts) == 2:
        return f"custom_{parts[0]}:{parts[1]}"
    provider, *names = (quote(part, safe="") for part in parts)
    slug = "_".join(words_in(parts[0])) or "source"
    if not names:
        return f"{slug}:{provider}"
    inside = 0 if role == Role.CONTAINER else fields + 1
    above, below = names[: len(names) - inside], names[len(names) - inside :]
    levels = [
        "/".join(above[:-2]),
        *[*above[-2:], "", ""][:2],
        *below[:1],
        *["/".join(below[1:])] * bool(fields),
    ]
    kind = "column" if fields else "table" if inside else "database"
    return ":".join([f"{slug}-{kind}", provider, *levels]).rstrip(":")


def id_of_place(place: EntityNode) -> str:
    fields, above = 0, place
    while above.role == Role.FIELD and above.parent:
        fields, above = fields + 1, above.parent
    return id_of(place.parts, place.type, place.role, fields)


def parts_of(id_: str) -> tuple[list[str], Role | None]:
    """The path that an id stands for. A path itself will do as an id."""
    if id_.startswith("/"):
        return [readings[-1].name for readings in read_path(id_)], None
    kind, colon, rest = id_.partition(":")
    if not (kind and colon and rest):
        raise HeadwaterError(
            f"{quoted(id_)} is neither an id such as custom_entity-kpi:churn, nor a path."
        )
    if kind.startswith((CUSTOM_ENTITY, UNDECLARED)):
        return [PROVIDER, kind.removeprefix(CUSTOM_ENTITY), rest], Role.DATASET
    system, _, level = kind.rpartition("-")
    system = system if level in LEVELS else kind
    if system.startswith("custom_"):
        return [system.removeprefix("custom_"), *filter(None, rest.split(":"))], LEVELS.get(level)
    return [unquote(name) for name in re.split("[:/]", rest) if name], LEVELS.get(level)


def find(places: EntityResolver, id_: str) -> EntityNode | None:
    parts, role = parts_of(id_)
    return places.at(parts, role) if parts else None
