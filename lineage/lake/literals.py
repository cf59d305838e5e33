"""Writes users' names and values safely into Spark SQL, and lays statements out."""

import re
from collections.abc import Iterable

# Spark replaces ${…} before it parses, even inside quotes.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f;]|\$(?=\{)")


def identifier(*parts: str) -> str:
    return ".".join(f"`{part.replace('`', '``')}`" for part in parts)


def literal(text: str) -> str:
    inner = text.replace("\\", "\\\\").replace("'", "\\'")
    return "'" + _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04X}", inner) + "'"


def indented_list(items: Iterable[str]) -> str:
    """Join items with commas, each on an indented line of its own."""
    return "\n  " + ",\n  ".join(items) + "\n"


def join_statements(statements: Iterable[str]) -> str:
    return ";\n\n".join(statements) + ";"
