"""One call's parameters, and the paging of its answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from catalog.errors import ForbiddenError, HeadwaterError, quoted
from catalog.write.editor import Editor
from headwater.integrations.caller import Caller
from lineage.formats.documents import parse_json

SOURCE = "DataWorks API"
Json = dict[str, Any]
Shape = TypeVar("Shape", list[Any], dict[str, Any])
_LARGEST_PAGE = 100


class RefusalError(HeadwaterError):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status, self.code = status, code


@dataclass
class Call(Caller):
    source = SOURCE
    given: Mapping[str, str]

    def admin(self) -> Editor:
        if not self.user.is_admin:
            raise ForbiddenError("Only admins may change definitions.")
        return self.editor

    def required(self, name: str) -> str:
        if not self.given.get(name):
            raise RefusalError(400, f"Missing{name}", f"{name} is mandatory for this action.")
        return self.given[name]

    def flag(self, name: str, *, otherwise: bool = False) -> bool:
        return self.given[name].lower() == "true" if name in self.given else otherwise

    def listed(self, name: str) -> list[str]:
        return list(filter(None, self.given.get(name, "").split(",")))

    def json(self, name: str, shape: type[Shape]) -> Shape:
        value = parse_json(self.given[name].encode()) if self.given.get(name) else shape()
        if not isinstance(value, shape):
            raise HeadwaterError(
                f"{name} should be a JSON {'array' if shape is list else 'object'}."
            )
        return value

    def number(self, name: str, default: int, most: int = 10**9, least: int = 1) -> int:
        text = self.given.get(name) or str(default)
        if not (text.isdecimal() and len(text) < 12 and least <= int(text) <= most):
            raise HeadwaterError(f"{name} should be a number from {least} to {most}.")
        return int(text)

    def matching(self, items: list[Json], *names: str) -> list[Json]:
        """Each of these parameters keeps the items whose field of that name holds it."""
        parts = {name: self.given[name].casefold() for name in names if self.given.get(name)}
        return [
            i
            for i in items
            if all(part in str(i.get(n, "")).casefold() for n, part in parts.items())
        ]

    def ordered(
        self, items: list[Json], keys: Mapping[str, Callable[[Json], Any] | None]
    ) -> list[Json]:
        """The first key is the default. One with no function is a field of the items."""
        name, order = self.given.get("SortBy") or next(iter(keys)), self.given.get("Order") or "Asc"
        if name not in keys or order.lower() not in ("asc", "desc"):
            raise HeadwaterError(
                f"Cannot sort by {quoted(name)}, {order}. Use {', '.join(keys)}, and Asc or Desc."
            )
        ordered = sorted(items, key=keys[name] or (lambda item: item.get(name, 0)))
        return ordered[::-1] if order.lower() == "desc" else ordered

    def page(self, name: str, items: list[Json]) -> Json:
        number, size = self.number("PageNumber", 1), self.number("PageSize", 10, _LARGEST_PAGE)
        shown = items[(number - 1) * size : number * size]
        return {
            "PagingInfo": {
                "PageNumber": number,
                "PageSize": size,
                "TotalCount": len(items),
                name: shown,
            }
        }

    def page_by_token(self, name: str, items: list[Json]) -> Json:
        start, size = (
            self.number("NextToken", 0, least=0),
            self.number("MaxResults", 10, _LARGEST_PAGE),
        )
        more = {"NextToken": str(start + size)} if start + size < len(items) else {}
        return {
            "PagingInfo": {
                "MaxResults": size,
                "TotalCount": len(items),
                name: items[start : start + size],
                **more,
            }
        }


BY_TIME_OR_NAME = dict.fromkeys(("CreateTime", "ModifyTime", "Name"))
