"""Writing and reading paths such as /Oracle/crm/customers[Table]/email."""

import re
from collections.abc import Container
from dataclasses import dataclass

# A backslash escapes these four characters, and is itself before any other.
_TOKEN = re.compile(r"\\[\\/\[\]]|.", re.DOTALL)


@dataclass(frozen=True)
class Part:
    name: str
    type: str | None = None


def write_part(name: str, type_name: str | None, known_types: Container[str]) -> str:
    def escaped(text: str) -> str:
        return text.replace("\\", "\\\\").replace("/", "\\/")

    if type_name is not None:
        return f"/{escaped(name)}[{escaped(type_name)}]"
    if name.endswith("]") and name[:-1].rpartition("[")[2] in known_types:
        return f"/{escaped(name[:-1])}\\]"  # or it would read as another name with a type
    return f"/{escaped(name)}"


def read_path(path: str) -> list[list[Part]]:
    """The readings of each segment, likeliest first: `x[1]` is x of type 1, or a name."""
    segments: list[list[str]] = [[]]
    for unit in _TOKEN.findall(path.removeprefix("/")):
        if unit == "/":
            segments.append([])
        else:
            segments[-1].append(unit)
    if len(segments) > 1 and not segments[-1]:
        segments.pop()
    return [_readings(tokens) for tokens in segments]


def _readings(tokens: list[str]) -> list[Part]:
    text = "".join(token[-1] for token in tokens)
    readings = [Part(text)]
    if tokens and tokens[-1] == "]" and "[" in tokens:
        opening = len(tokens) - 1 - tokens[::-1].index("[")
        readings.insert(0, Part(text[:opening], text[opening + 1 : -1]))
    return readings
