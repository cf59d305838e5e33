"""Finds the end of the data in a dump, so that it is not read token by token."""

import re
from functools import lru_cache
from itertools import groupby, pairwise

from lineage.formats.sql.splitting.lexer import string_pattern
from lineage.formats.sql.splitting.tokens import Token

_COPIED_ROWS_END = re.compile(r"^\\\.[ \t]*$", re.M)
_STATEMENT_IN_ROWS = re.compile(
    r"^[ \t]*(?:CREATE|ALTER|DROP|INSERT|UPDATE|DELETE|SELECT|WITH|MERGE|COPY|TRUNCATE|DO|CALL)\s"
    r"|^\\[a-z]+ ",
    re.I | re.M,
)
_BETWEEN_ROWS = re.compile(r"[\s,;]*+(?:GO\s++)?+", re.I)
_SPACE = r"\s*+"
_NUMBER = r"[-+]?+\.?+\d[\w.]*+(?:[-+]\d++)?+"
_CONSTANT = r"NULL|TRUE|FALSE|DEFAULT|CURRENT_TIMESTAMP|CURRENT_DATE|SYSDATE|(?:NOW|GETDATE)\(\)"
_TYPE = r"\w++(?:\([\d, ]*+\))?+"
_CONVERSION = r"TO_DATE|TO_TIMESTAMP|TO_TIMESTAMP_TZ|TO_DSINTERVAL|TO_YMINTERVAL|HEXTORAW|UNISTR"
_ANY_CONSTANT = ""
_LONGEST_FORM = 30  # tokens

# For each value of a row, the texts of its tokens, with `_ANY_CONSTANT` for numbers and strings.
Shape = tuple[tuple[str, ...], ...]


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


def may_go_on(script: str, start: int, head: str) -> bool:
    """Whether another row follows. Asking that is much quicker than making a pattern for it."""
    between = _BETWEEN_ROWS.match(script, start)
    return between is not None and script.startswith(("(", head), between.end())


def shape_of(row: list[Token]) -> Shape:
    """Describe the values between a row's parentheses."""
    values: list[list[str]] = [[]]
    for token, following in pairwise([*row, row[0]]):
        is_prefix = token.word == "N" and following.kind == "string"
        if token.text == "," and token.depth == row[0].depth:
            values.append([])
        elif token.kind == "string" or token.text[0].isdecimal():
            values[-1].append(_ANY_CONSTANT)
        elif not is_prefix:
            values[-1].append(token.text)
    return tuple(tuple(value) if len(value) <= _LONGEST_FORM else () for value in values)


def constant_rows_end(script: str, start: int, head: str, shape: Shape, dialect: str) -> int:
    """Return where a run of rows ends that bring no lineage beyond one of this shape, or `start`.

    Each of their values is a constant, or differs from the shape's only in its constants. The rows
    follow one in an INSERT, whose text up to that row is `head`. They may also come one to a
    statement, each with the same head.
    """
    next_row, next_statement = _patterns(shape, dialect)
    end = start
    while True:
        if row := next_row.match(script, end):
            end = row.end()
            continue
        separator = next_statement.match(script, end)
        if not (separator and script.startswith(head, separator.end())):
            return end
        row = _row(shape, dialect).match(script, separator.end() + len(head))
        if row is None:
            return end
        end = row.end()


@lru_cache(maxsize=256)
def _patterns(shape: Shape, dialect: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    further_rows = re.compile(
        rf"(?:{_SPACE},{_SPACE}{_row(shape, dialect).pattern})++", re.I | re.S
    )
    between = r"\s*+;?+\s*+(?:GO\s++)?+" if dialect == "tsql" else r"\s*+;\s*+"
    return further_rows, re.compile(between, re.I)


@lru_cache(maxsize=256)
def _row(shape: Shape, dialect: str) -> re.Pattern[str]:
    prefix = r"(?:[NXB]|_\w++ ?|(?:DATE|TIME|TIMESTAMP) )?+"
    plain = rf"(?:{_NUMBER}|{_CONSTANT}|{prefix}{string_pattern(dialect)})"
    cast = rf"CAST\({plain} AS {_TYPE}\)"
    conversion = rf"(?:{_CONVERSION})\({_SPACE}{plain}(?:{_SPACE},{_SPACE}{plain})*+{_SPACE}\)"
    constant = rf"(?>{plain}(?:::{_TYPE})?+|{cast}|{conversion})"
    ends = rf"{_SPACE}(?=[,)])"
    values = []
    for form, run in groupby(shape, key=lambda form: form if _is_expression(form) else ()):
        alike = _SPACE.join(plain if text == _ANY_CONSTANT else re.escape(text) for text in form)
        value = rf"{_SPACE}(?>{constant}{ends}|{alike}{ends})" if form else _SPACE + constant + ends
        values.append(rf"(?:{value},?+){{{len(list(run))}}}")
    return re.compile(rf"\({''.join(values)}\)", re.I | re.S)


def _is_expression(form: tuple[str, ...]) -> bool:
    return any(text not in (_ANY_CONSTANT, ".", "-") and text.upper() != "NULL" for text in form)
