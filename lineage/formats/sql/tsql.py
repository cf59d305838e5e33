"""Finds where T-SQL statements start, since they need no semicolons between them."""

from lineage.formats.sql.splitter import Span

_DATA_WORDS = {"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"}
_FIRST_WORDS = _DATA_WORDS | {"CREATE", "ALTER", "DROP", "DECLARE", "EXEC", "TRUNCATE", "USE"}
_JOINING_WORDS = {"UNION", "ALL", "EXCEPT", "INTERSECT", "THEN", "ON", "FOR", "OR", "AS", ",", "."}
_OBJECT_WORDS = {
    "TABLE",
    "VIEW",
    "COLUMN",
    "PROCEDURE",
    "SCHEMA",
    "INDEX",
    "CONSTRAINT",
    "FUNCTION",
}
# After each of these words, the first of the listed ones continues the same statement.
_CONTINUED_BY = {"WITH": _DATA_WORDS, "INSERT": {"SELECT", "VALUES", "EXEC"}, "GRANT": _DATA_WORDS}


def statement_starts(span: Span) -> list[int]:
    """Return the positions of the tokens that start the span's second and later statements."""
    words = span.words()
    starts = []
    continuations = _CONTINUED_BY.get(words[0], set())
    for position, word in enumerate(words):
        if position == 0 or span.tokens[position].depth:
            continue
        if word in continuations:
            continuations = _CONTINUED_BY.get(word, set())
        elif _starts_statement(words, position):
            starts.append(position)
            continuations = _CONTINUED_BY.get(word, set())
    return starts


def _starts_statement(words: list[str], position: int) -> bool:
    word = words[position]
    before = words[position - 1]
    after = words[position + 1 : position + 2]
    if word == "IF":
        return before not in _OBJECT_WORDS
    if word in ("ALTER", "DROP") and after in (["COLUMN"], ["CONSTRAINT"]):
        return False
    return word in _FIRST_WORDS and before not in _JOINING_WORDS
