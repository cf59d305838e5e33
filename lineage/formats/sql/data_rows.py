"""Finds the end of the data in a dump, so that it is not read token by token."""

import re
from functools import lru_cache

from lineage.formats.sql.lexer import string_pattern
from lineage.formats.sql.tokens import Token

_COPIED_ROWS_END = re.compile(r"^\\\.[ \t]*$", re.M)
_STATEMENT_IN_ROWS = re.compile(
    r"^[ \t]*(?:CREATE|ALTER|DROP|INSERT|UPDATE|DELETE|SELECT|WITH|MERGE|COPY|TRUNCATE|DO|CALL)\s"
    r"|^\\[a-z]+ ",
    re.I | re.M,
)
_SPACE = r"\s*+"
_NUMBER = r"[-+]?+\.?+\d[\w.]*+(?:[-+]\d++)?+"
_CONSTANT = r"NULL|TRUE|FALSE|DEFAULT|CURRENT_TIMESTAMP|CURRENT_DATE|SYSDATE|(?:NOW|GETDATE)\(\)"
_TYPE = r"\w++(?:\([\d, ]*+\))?+"
_CONVERSION = r"TO_DATE|TO_TIMESTAMP|TO_TIMESTAMP_TZ|TO_DSINTERVAL|TO_YMINTERVAL|HEXTORAW|UNISTR"


def reads_rows_from_script(tokens: list[Token]) -> bool:
    """Whether a statement is COPY … FROM STDIN."""
    outermost = [token.word for token in tokens if not token.depth]
    return outermost[0] == "COPY" and "FROM STDIN" in " ".join(outermost)


def copied_rows_end(script: str, start: int, last_mark: int) -> int:
    """Return where the rows of a COPY end. If nothing marks that, a statement among them does."""
    if start <= last_mark and (mark := _COPIED_ROWS_END.search(script, start)):
        return mark.end()
    statement = _STATEMENT_IN_ROWS.search(script, start)
    return statement.start() if statement else len(script)


def last_mark_in(script: str) -> int:
    """Return where the last mark that ends a COPY's rows is, or -1."""
    return max((mark.start() for mark in _COPIED_ROWS_END.finditer(script)), default=-1)


def constant_rows_end(script: str, start: int, head: str, width: int, dialect: str) -> int:
    """Return where a run of rows that hold `width` constants each ends, or else `start`.

    The rows follow one in an INSERT, whose text up to that row is `head`. They may also come one
    to a statement, each with the same head.
    """
    next_row, next_statement = _patterns(width, dialect)
    end = start
    while True:
        if row := next_row.match(script, end):
            end = row.end()
            continue
        separator = next_statement.match(script, end)
        if not (separator and script.startswith(head, separator.end())):
            return end
        row = _row(width, dialect).match(script, separator.end() + len(head))
        if row is None:
            return end
        end = row.end()


@lru_cache(maxsize=256)
def _patterns(width: int, dialect: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    further_rows = re.compile(
        rf"(?:{_SPACE},{_SPACE}{_row(width, dialect).pattern})++", re.I | re.S
    )
    between = r"\s*+;?+\s*+(?:GO\s++)?+" if dialect == "tsql" else r"\s*+;\s*+"
    return further_rows, re.compile(between, re.I)


@lru_cache(maxsize=256)
def _row(width: int, dialect: str) -> re.Pattern[str]:
    prefix = r"(?:[NXB]|_\w++ ?|(?:DATE|TIME|TIMESTAMP) )?+"
    plain = rf"(?:{_NUMBER}|{_CONSTANT}|{prefix}{string_pattern(dialect)})"
    cast = rf"CAST\({plain} AS {_TYPE}\)"
    conversion = rf"(?:{_CONVERSION})\({_SPACE}{plain}(?:{_SPACE},{_SPACE}{plain})*+{_SPACE}\)"
    value = rf"{_SPACE}(?>{plain}(?:::{_TYPE})?+|{cast}|{conversion}){_SPACE}"
    return re.compile(rf"\((?:{value},){{{width - 1}}}{value}\)", re.I | re.S)
