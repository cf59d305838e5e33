"""Finds the SQL in the strings of code in another language, such as Python or Java."""

import re

from catalog.gaps import ANY, Cause, Gap
from lineage.formats.sql.gaps import UNKNOWN, gap_in

_QUOTE = "[\"'`]"
# An escaped line end, or what stands between two strings that are joined.
_GLUE = re.compile(
    rf"\\[nrt]{_QUOTE},\s*+{_QUOTE}|\\[nrt]|&#x?[0-9A-D]{{1,2}};"
    rf"|(?:(?<=\s){_QUOTE}|{_QUOTE}(?=[\s+.\\]*+{_QUOTE}\s))[\s+.\\]*+[fr]?{_QUOTE}"
)
_JOINED_VALUE = re.compile(
    rf"{_QUOTE}\s*+[+.]\s*+(?:{_QUOTE}, ?{_QUOTE}\.join)?[\w$.()\[\]]++(?:\s*+[+.]\s*+{_QUOTE})?"
)
_PLACEHOLDER = re.compile(
    r"(\b(?:select|from|join|into|update)\s++[\w.]*+)"
    r"(?:%(?:\(\w+\))?s|[$#]?\{[^{}\n]{0,80}\}|\$[\w\[\]]++)",
    re.IGNORECASE,
)
_STATEMENT = re.compile(
    r"\b(?:select\s[^\"`;]{0,1000}?\sfrom|insert\s+into|delete\s+from|update(?=\s++\S++\s+set\b))"
    r"\s[^\"'`;]{1,1000}",
    re.IGNORECASE,
)
# The calls by which libraries move whole rows into or out of a table.
_MOVES_ROWS = re.compile(
    r"\b(?:save_as_table|insertInto|write_pandas|to_sql|copy_from|copy_to)\s*\([^()]{1,200}"
)


def with_strings_joined(code: str) -> str:
    """Blank out what parts one piece of a string from the next. Offsets stay as they are."""
    return _GLUE.sub(lambda glue: " " * len(glue[0]), code)


def gaps_of_built_sql(code: str, reason: str, *, file: str, line: int) -> list[Gap]:
    """Make a gap for each statement that may use more than the code names, as `FROM %s` does.

    Each holds only its statement's words, so that it concerns no other column.
    """
    text = _JOINED_VALUE.sub(UNKNOWN, with_strings_joined(code))
    text = _PLACEHOLDER.sub(rf"\1{UNKNOWN}", text)
    as_written = set(_statements_in(code))
    found = _statements_in(text)
    built = [each for each in found if UNKNOWN in each or ("*" in each and each not in as_written)]
    gaps = (
        gap_in(statement, Cause.OTHER_LANGUAGE, reason, file=file, line=line)
        for statement in dict.fromkeys([*built, *_MOVES_ROWS.findall(text)])
    )
    return [gap for gap in gaps if ANY in gap.columns or any(ANY in t[-1] for t in gap.tables)]


def _statements_in(code: str) -> list[str]:
    return [" ".join(statement.split()) for statement in _STATEMENT.findall(code)]
