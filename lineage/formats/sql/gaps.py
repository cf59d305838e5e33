"""Makes the gap for a piece of SQL, or of other code, from the names that it holds."""

import re
from collections.abc import Iterable

from catalog.gaps import ANY, LONGEST_CODE, Cause, Gap, gap_key

UNKNOWN = "\u2026"  # in text that is built at run time, it stands for each part that is not known

_WORD = rf"[\w$#{UNKNOWN}]+"
_QUOTED = r'"([^"\n]{1,200})"|`([^`\n]{1,200})`|\[([^\[\]\n]{1,200})\]'
_DOTTED_WORDS = re.compile(rf"{_WORD}(?:[\]\"`]?[ \t]*\.+[ \t]*[\[\"`]?{_WORD})*")
_QUOTED_NAME = re.compile(_QUOTED)
_DOLLAR_QUOTE = re.compile(r"\$\w{0,63}\$")
_ESCAPE = re.compile(r"\\[nrt]|&#x?[0-9A-D]{1,2};")
_NAMES_COLUMNS = re.compile(
    r"\b(select\s|insert\s+into|update\s(?:(?!\bupdate\s).)*?\sset\s)", re.I
)
# Forms that take columns without naming them: by `*`, as a whole row or table, or by position.
_TAKES_EVERY_COLUMN = re.compile(
    r"(?:\b(?:select|distinct|all|returning|percent|ties|top\s*+\(?\s*+\d++\s*+\)?)|[.,])\s*\*"
    r"|\bon\s*\([^()]*\)\s*\*|%\s*rowtype\b|\bnatural\b|\bcolumns\s*\(|\bsetof\b"
    r"|\b(?:row_to_json|to_jsonb?|jsonb?_agg|hstore|to_json_string)\s*\(\s*\w+\s*\)"
    r"|\b(?:insert|replace)\s+(?>(?:into|overwrite|table|ignore)\s+)*+[^\s(]++\s*+"
    r"(?:values?|select|with|exec|execute|table|from|as|partition|\(\s*(?:select|with))\b"
    r"|\binsert\s+(?:values\b|row\b|\*)|(?:^|\b(?:union|all|as|except|intersect)\s+)table\b"
    r"|\b(?:partition\s+of|inherits?|(?:attach|exchange|switch)\s+partition|swap\s+with|switch\s+to)\b"
    r"|[(,]\s*like\s|\btable\s+(?:if\s+not\s+exists\s+)?[^\s(]++\s++"
    r"(?:(?:shallow\s+|deep\s+)?clone\s|like\s|copy\s|as\s++(?!select\b|with\b|values\b|\())"
    r"|\bcopy\s+(?:into\s+)?[^\s(]++\s+(?:from|to)\b|\bcopy\s+into\s+[@']|\b(?:bulk\s+insert|load\s+data)\b",
    re.IGNORECASE,
)
_MAY_NAME_ANY_TABLE = re.compile(
    rf"\b(?:from|join|into|update|table|using|only)\s+(?:\S*\.)?[\[\"`]?{UNKNOWN}(?![\w$#])",
    re.IGNORECASE,
)
_MAY_NAME_ANY_COLUMN = re.compile(
    rf"(?:\b(?:select|distinct|where|and|or|not|on|by|set|column|having|returning)\s+|[,(.]\s*)"
    rf"[\[\"`]?{UNKNOWN}(?![\w$#'])",
    re.IGNORECASE,
)


def gap_in(
    text: str, cause: Cause, reason: str, *, file: str, line: int, takes_every_column: bool = False
) -> Gap:
    """Make a gap that concerns whatever a text names, in its strings too.

    Pass SQL without its comments. Code in another language may take whole rows in any way, so it
    concerns every column of a table unless it selects some by name.
    """
    words_only = _ESCAPE.sub(" ", text)
    tables = names_in(words_only) | names_in(text)
    columns = {name[-1] for name in tables}
    if takes_every_column or _takes_every_column(words_only, cause):
        columns.add(ANY)
    if _MAY_NAME_ANY_TABLE.search(words_only):
        tables.add((ANY,))
    return Gap(
        cause=cause,
        reason=reason,
        file=file,
        line=line,
        code=text[:LONGEST_CODE],
        key=gap_key(cause, text),
        tables=tuple(sorted(tables)),
        columns=tuple(sorted(columns)),
    )


def names_in(text: str) -> set[tuple[str, ...]]:
    """Every name in a text, with the qualifiers before it: `a.b.c` holds `a`, `a.b` and `a.b.c`."""
    folded = text.casefold()
    if _DOLLAR_QUOTE.search(folded):  # a name may hold dollar signs too, so both readings count
        folded += "\n" + _DOLLAR_QUOTE.sub(" ", folded)
    names: set[tuple[str, ...]] = set()
    for dotted in set(_DOTTED_WORDS.findall(folded)):
        parts = [_as_pattern(part) for part in re.findall(_WORD, dotted)[:6]]
        names.update(tuple(parts[:end]) for end in range(1, len(parts) + 1))
    for groups in set(_QUOTED_NAME.findall(folded)):
        quoted_name = "".join(groups)
        if not re.fullmatch(_WORD, quoted_name):  # or it was found above, with its qualifiers
            names.add((_as_pattern(quoted_name),))
    return {name for name in names if name[-1].strip(ANY) and not name[-1].isdecimal()}


def folded(names: Iterable[str]) -> tuple[str, ...]:
    """Put the parts of a name into the form in which a gap holds them."""
    return tuple(_as_pattern(name.casefold()) for name in names)


def _as_pattern(name: str) -> str:
    return re.sub(f"{UNKNOWN}+", ANY, name)


def _takes_every_column(text: str, cause: Cause) -> bool:
    if _TAKES_EVERY_COLUMN.search(text) or _MAY_NAME_ANY_COLUMN.search(text):
        return True
    names_columns = _NAMES_COLUMNS.search(text)
    takes_a_table = re.search(r"\b(table|read_table|read_sql_table|saveAsTable)\s*\(", text)
    return cause == Cause.OTHER_LANGUAGE and (not names_columns or bool(takes_a_table))
