"""Everything about one entity."""

from dataclasses import dataclass
from typing import Any

from catalog.arrays import ints
from catalog.entity import EntityInfo
from catalog.properties import PropertySet
from catalog.read.reader import CatalogReader
from catalog.read.storage_units import security_path, storage_units_by_provider
from lineage.tags.entity_tags import entity_tags_of


@dataclass(frozen=True)
class Details:
    entity: EntityInfo
    facts: PropertySet


def details_of(reader: CatalogReader, entity: int) -> Details:
    info = reader.describe_one(entity)
    return Details(info, reader.properties([entity], with_source_code=True)[entity])


def details_as_json(reader: CatalogReader, entity: int) -> dict[str, Any]:
    details = details_of(reader, entity)
    marks = entity_tags_of(reader).held_by(ints([entity]))[entity]
    children = reader.describe(reader.ordered_children(entity))
    return details.entity.as_json() | {
        "properties": details.facts.as_json(),
        "tags": [mark.tag.name for mark in marks if mark.holding in ("own", "inherited")],
        "security_path": security_path(details.entity, storage_units_by_provider()),
        "children": [child.as_json() for child in children],
    }
