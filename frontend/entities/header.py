"""What the top of every page about one entity shows."""

from typing import Any

from catalog.access.gate import View
from catalog.access.ownership import curatable
from catalog.arrays import ints
from catalog.vocabulary import LAKE_DATASET
from lineage.details import details_of
from lineage.tags.tagging import tagging_of


def entity_header(view: View, entity_id: int, tab: str) -> dict[str, Any]:
    details = details_of(view, entity_id)
    tagging = tagging_of(view)
    marks = tagging.marks(ints([entity_id]))[entity_id]
    return {
        "entity": details.entity,
        "facts": details.facts,
        "tab": tab,
        "is_in_lake": details.entity.type == LAKE_DATASET and view.visible[entity_id],
        "tagging": tagging,
        "marks": marks,
        "may_change": curatable(view, ints([entity_id]))[0],
    }
