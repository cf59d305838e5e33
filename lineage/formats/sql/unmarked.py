"""T-SQL needs no semicolons, so its statements are told apart by their first words."""

from lineage.formats.sql.splitter import Piece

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
_AWAITED = {"WITH": _DATA_WORDS, "INSERT": {"SELECT", "VALUES", "EXEC"}, "GRANT": _DATA_WORDS}


def unmarked_starts(piece: Piece) -> list[int]:
    words = [token.word for token in piece.tokens]
    starts, awaited = [], _AWAITED.get(words[0], set())
    for place, token in enumerate(piece.tokens):
        if not place or token.depth:
            continue
        before, word, after = words[place - 1], words[place], words[place + 1 : place + 2]
        if word in awaited:
            awaited = _AWAITED.get(word, set())
        elif _starts_statement(before, word, after):
            starts.append(place)
            awaited = _AWAITED.get(word, set())
    return starts


def _starts_statement(before: str, word: str, after: list[str]) -> bool:
    if word == "IF":
        return before not in _OBJECT_WORDS
    if word in ("ALTER", "DROP") and after in (["COLUMN"], ["CONSTRAINT"]):
        return False
    return word in _FIRST_WORDS and before not in _JOINING_WORDS
