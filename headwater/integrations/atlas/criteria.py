"""Atlas's filters on attributes."""

import operator
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

from pydantic import Field

from catalog.errors import quoted
from catalog.types.attributes import as_text
from headwater.integrations.atlas.calls import unsupported
from lineage.formats.atlas.documents import AtlasDocument, Json

_COMPARISONS = {
    spelling: compare
    for compare, spellings in {
        operator.eq: "eq =",
        operator.ne: "neq !=",
        operator.lt: "lt <",
        operator.le: "lte <=",
        operator.gt: "gt >",
        operator.ge: "gte >=",
    }.items()
    for spelling in spellings.split()
}
_TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    "startswith": str.startswith,
    "beginswith": str.startswith,
    "endswith": str.endswith,
    "contains": operator.contains,
    "notcontains": lambda text, part: part not in text,
    "like": lambda text, pattern: fnmatchcase(text, pattern.replace(".*", "*").replace("%", "*")),
    "in": lambda text, listed: (
        text in (part.strip(" \"'") for part in listed.strip("[]").split(","))
    ),
}


class Criterion(AtlasDocument):
    attribute_name: str = ""
    operator: str = "eq"
    attribute_value: Any = ""
    condition: str = "AND"
    criterion: list["Criterion"] = Field(default_factory=list)

    def holds(self, attributes: Json) -> bool:
        if not self.attribute_name:
            combine = any if self.condition.upper() == "OR" and self.criterion else all
            return combine([each.holds(attributes) for each in self.criterion])
        name, value = self.operator.lower().replace("_", ""), attributes.get(self.attribute_name)
        wanted = as_text(self.attribute_value)
        if name in ("isnull", "notnull"):
            return (value is None) == (name == "isnull")
        if name in _TEXT_TESTS:
            return value is not None and _TEXT_TESTS[name](
                as_text(value).casefold(), wanted.casefold()
            )
        if name not in _COMPARISONS:
            raise unsupported(f"The operator {quoted(self.operator)}")
        if value is None:
            return _COMPARISONS[name] is operator.ne
        try:
            is_number = isinstance(value, int | float) and not isinstance(value, bool)
            return bool(
                _COMPARISONS[name](
                    *((value, float(wanted)) if is_number else (as_text(value), wanted))
                )
            )
        except ValueError:
            return False
