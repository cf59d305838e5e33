"""Parses what people type in the box: words, and filters such as `type:table owner:"Ana Silva"`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from catalog import limits
from catalog.errors import HeadwaterError


@dataclass(frozen=True)
class SearchQuery:
    text: str
    filters: tuple[tuple[str, str], ...]

    @classmethod
    def parse(cls, typed: str, filter_names: Iterable[str]) -> Self:
        if len(typed) > limits.QUERY_LENGTH:
            raise HeadwaterError(f"A search may have at most {limits.QUERY_LENGTH:,} characters.")
        # Any other word with a colon is text: names such as urn:x:1 have them.
        pattern = rf'(?i)(?<!\S)({"|".join(filter_names)}):(?:"((?:[^"]|"")*)"|(\S*))'
        filters = []
        for name, quoted, bare in re.findall(pattern, typed):
            if bare.startswith('"'):
                raise HeadwaterError(f"The quote after {name}: is never closed.")
            if not (quoted or bare):
                raise HeadwaterError(f"Put a value right after {name}:, as in type:table.")
            filters.append((name.lower(), quoted.replace('""', '"') or bare))
        return cls(re.sub(pattern + r"\s*", "", typed).strip(), tuple(filters))

    def values(self, name: str) -> list[str]:
        return [value for filtered, value in self.filters if filtered == name]

    def narrowed(self, name: str, value: str) -> Self:
        """The query with this as the one value of that filter."""
        return replace(self, filters=(*self.without(name).filters, (name, value)))

    def without(self, name: str) -> Self:
        return replace(self, filters=tuple(f for f in self.filters if f[0] != name))

    def __str__(self) -> str:
        def written(value: str) -> str:
            return (
                value if re.fullmatch(r'[^\s"]+', value) else '"' + value.replace('"', '""') + '"'
            )

        return " ".join([self.text, *(f"{name}:{written(v)}" for name, v in self.filters)]).strip()
