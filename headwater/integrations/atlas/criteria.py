"""The filters on attributes that a search may carry."""

import operator
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

from pydantic import Field

from catalog.errors import quoted
from catalog.types.attributes import as_text
from headwater.integrations.atlas.errors import unsupported
from lineage.formats.atlas.documents import AtlasDocument, Json


def _is_like(text: str, pattern: str) -> bool:
    return fnmatchcase(text, pattern.replace(".*", "*").replace("%", "*"))


def _is_listed(text: str, listed: str) -> bool:
    return text in [item.strip(" \"'") for item in listed.strip("[]").split(",")]


_NAME_OF_SYMBOL = {"=": "eq", "!=": "neq", "<": "lt", "<=": "lte", ">": "gt", ">=": "gte"}
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": operator.eq,
    "neq": operator.ne,
    "lt": operator.lt,
    "lte": operator.le,
    "gt": operator.gt,
    "gte": operator.ge,
}
_TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    "startswith": str.startswith,
    "beginswith": str.startswith,
    "endswith": str.endswith,
    "contains": operator.contains,
    "notcontains": lambda text, part: part not in text,
    "like": _is_like,
    "in": _is_listed,
}


class Criterion(AtlasDocument):
    """A test of one attribute, or several criteria joined by AND or OR."""

    attribute_name: str = ""
    operator: str = "eq"
    attribute_value: Any = ""
    condition: str = "AND"
    criterion: list["Criterion"] = Field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.attribute_name or self.criterion)

    def holds(self, attributes: Json) -> bool:
        if self.attribute_name:
            return self._holds_for(attributes.get(self.attribute_name))
        results = [each.holds(attributes) for each in self.criterion]
        return any(results) if results and self.condition.upper() == "OR" else all(results)

    def _holds_for(self, value: Any) -> bool:
        test = _NAME_OF_SYMBOL.get(self.operator) or self.operator.lower().replace("_", "")
        wanted = as_text(self.attribute_value)
        if test not in (*_COMPARISONS, *_TEXT_TESTS, "isnull", "notnull"):
            raise unsupported(f"The operator {quoted(self.operator)}")
        if value is None:
            return test in ("isnull", "neq")
        if test in _TEXT_TESTS:
            return _TEXT_TESTS[test](as_text(value).casefold(), wanted.casefold())
        if test in _COMPARISONS:
            return _compare(_COMPARISONS[test], value, wanted)
        return test == "notnull"


def _compare(comparison: Callable[[Any, Any], bool], value: Any, wanted: str) -> bool:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return comparison(as_text(value), wanted)
    try:
        return comparison(value, float(wanted))
    except ValueError:
        return False
