"""What the top of every page about one entity shows."""

from typing import Any

from catalog.access.gate import View
from lineage.details import details_of


def entity_header(view: View, entity_id: int, tab: str) -> dict[str, Any]:
    details = details_of(view, entity_id)
    return {"entity": details.entity, "facts": details.facts, "tab": tab}
