"""What is stored of a routine's definitions, of the calls to it, and of where an edge is written.

All routines of one name in one schema or package are one entity. Each is an *overload*, and has a
key: its input types in PostgreSQL, for example, or a trigger's table. Elsewhere the key is empty.
"""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Self

_DAMAGE = (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError)


@dataclass(frozen=True)
class Definition:
    """Where one overload of a routine, or one part of a package, was defined."""

    key: str
    file: str
    line: int  # of the file, at which its text starts
    digest: str  # `text_digest` of its text, which is a value of the entity's source code
    dialect: str
    search_path: tuple[tuple[str, ...], ...] = ()  # in which its bare names were looked up

    def encode(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def decode_all(cls, values: Iterable[str]) -> list[Self]:
        """Read what `encode` wrote. Values that an edited export has damaged are left out."""
        definitions = []
        for value in values:
            try:
                given = json.loads(value)
                definition = cls(
                    key=str(given["key"]),
                    file=str(given["file"]),
                    line=int(given["line"]),
                    digest=str(given["digest"]),
                    dialect=str(given["dialect"]),
                    search_path=tuple(tuple(map(str, name)) for name in given["search_path"]),
                )
            except _DAMAGE:
                continue
            definitions.append(definition)
        return definitions

    def text_among(self, source_code: Iterable[str]) -> str:
        """Pick this definition's text from the entity's source code. It is empty if not there."""
        return next((text for text in source_code if text_digest(text) == self.digest), "")


@dataclass(frozen=True)
class CallForm:
    """How one call passes its arguments, and the overloads that it may mean."""

    keys: tuple[str, ...]
    positional: int = 0  # the number of arguments without a name
    named: tuple[str, ...] = ()  # the names of the others, in folded letter case

    def encode(self) -> str:
        return json.dumps(asdict(self), ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def decode_all(cls, values: Iterable[str]) -> list[Self]:
        """Read what `encode` wrote. Values that an edited export has damaged are left out."""
        forms = []
        for value in values:
            try:
                given = json.loads(value)
                form = cls(
                    keys=tuple(map(str, given["keys"])),
                    positional=int(given["positional"]),
                    named=tuple(map(str, given["named"])),
                )
            except _DAMAGE:
                continue
            forms.append(form)
        return forms


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def encode_line(line: int, key: str = "") -> str:
    """Say where an edge is written: a line of a file, and the overload that holds it, if any."""
    return f"{line} {key}".rstrip()


def decode_lines(values: Iterable[str]) -> list[tuple[int, str]]:
    """Read what `encode_line` wrote, as lines and keys in the order of the lines."""
    pairs = (value.partition(" ") for value in values)
    return sorted((int(line), key) for line, _, key in pairs if line.isdecimal() and len(line) < 10)
