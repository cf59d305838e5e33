"""Writes, reads and follows paths such as /Oracle/crm/customers[Table]/email."""

import re
from collections.abc import Callable, Container, Sized
from dataclasses import dataclass
from typing import TypeVar

Found = TypeVar("Found", bound=Sized)

# A backslash escapes these four characters, and is itself before any other.
_TOKEN = re.compile(r"\\[\\/\[\]]|.", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Part:
    """One step of a path: a name, and perhaps a type."""

    name: str
    type: str | None = None


def write_part(name: str, type_name: str | None, known_types: Container[str]) -> str:
    """One segment of a path, with its leading slash."""
    if type_name is not None:
        return f"/{_escape(name)}[{_escape(type_name)}]"
    if name.endswith("]") and name[:-1].rpartition("[")[2] in known_types:
        return f"/{_escape(name[:-1])}\\]"  # or it would read as another name with a type
    return f"/{_escape(name)}"


def read_path(path: str) -> list[list[Part]]:
    """The readings of each segment, likeliest first: `x[1]` is x of type 1, or a name."""
    path = path.removeprefix("/")
    if "\\" not in path and "[" not in path:
        return [[Part(name)] for name in path.removesuffix("/").split("/")]
    segments: list[list[str]] = [[]]
    for token in _TOKEN.findall(path):
        if token == "/":  # noqa: S105 - a token of the path, and no secret
            segments.append([])
        else:
            segments[-1].append(token)
    if len(segments) > 1 and not segments[-1]:
        segments.pop()
    return [_readings(tokens) for tokens in segments]


def names_in_path(path: str) -> list[str]:
    """The name in each segment, with brackets taken as part of the name."""
    return [readings[-1].name for readings in read_path(path)]


def follow_path(path: str, roots: Found, step: Callable[[Found, Part], Found]) -> Found:
    """Walk down a tree along a path. In each segment, the first reading that fits wins.

    `step` gets the nodes reached so far, and returns those of their children that fit a part.
    """
    found = roots
    for readings in read_path(path):
        parents = found
        for part in readings:
            found = step(parents, part)
            if len(found):
                break
        else:
            break
    return found


def _escape(text: str) -> str:
    return text.replace("\\", "\\\\").replace("/", "\\/")


def _readings(tokens: list[str]) -> list[Part]:
    text = "".join(token[-1] for token in tokens)
    readings = [Part(text)]
    if tokens and tokens[-1] == "]" and "[" in tokens:
        opening = len(tokens) - 1 - tokens[::-1].index("[")
        readings.insert(0, Part(text[:opening], text[opening + 1 : -1]))
    return readings
