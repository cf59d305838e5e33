"""Atlas's attribute values as properties."""

import json
from typing import Any

from catalog.batch.properties import Properties
from lineage.formats.atlas.documents import AttributeDef
from lineage.formats.moments import from_milliseconds


def as_properties(values: dict[str, Any], attributes: dict[str, AttributeDef]) -> Properties:
    found = {}
    for name, value in values.items():
        if value not in (None, "", [], {}):
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            is_date = name in attributes and attributes[name].type_name == "date"
            found[name] = [from_milliseconds(text) if is_date else text]
    return found
