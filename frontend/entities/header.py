"""What the top of every page about one entity shows."""

from typing import Any

from catalog.arrays import ints
from catalog.read.reader import CatalogReader
from catalog.vocabulary import LAKE_DATASET
from lineage.details import details_of
from lineage.tags.entity_tags import entity_tags_of


def entity_header(reader: CatalogReader, entity_id: int, tab: str) -> dict[str, Any]:
    details = details_of(reader, entity_id)
    tagging = entity_tags_of(reader)
    marks = tagging.marks(ints([entity_id]))[entity_id]
    return {
        "entity": details.entity,
        "facts": details.facts,
        "tab": tab,
        "is_in_lake": details.entity.type == LAKE_DATASET and reader.visible[entity_id],
        "tagging": tagging,
        "marks": marks,
        "may_change": reader.curatable(ints([entity_id]))[0],
    }
