"""Users' names and values inside Spark SQL."""

import re
from collections.abc import Iterable

# Spark replaces ${…} before it parses, even inside quotes.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f;]|\$(?=\{)")


def name(*parts: str) -> str:
    return ".".join(f"`{part.replace('`', '``')}`" for part in parts)


def literal(text: str) -> str:
    inner = text.replace("\\", "\\\\").replace("'", "\\'")
    return "'" + _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04X}", inner) + "'"


def lines(items: Iterable[str]) -> str:
    return "\n  " + ",\n  ".join(items) + "\n"


def script(statements: Iterable[str]) -> str:
    return ";\n\n".join(statements) + ";"
