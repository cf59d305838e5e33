"""Finds where a statement or expression of T-SQL ends, since no semicolon need follow it."""

from lineage.formats.sql.routines.syntax.stream import Stream

_DATA_WORDS = frozenset({"SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"})
_PERMISSION_WORDS = frozenset({"GRANT", "DENY", "REVOKE"})
_FIRST_WORDS = _DATA_WORDS | _PERMISSION_WORDS | {
    "ALTER", "BACKUP", "BEGIN", "BREAK", "BULK", "CHECKPOINT", "CLOSE", "COMMIT", "CONTINUE",
    "CREATE", "DBCC", "DEALLOCATE", "DECLARE", "DISABLE", "DROP", "ELSE", "ENABLE", "END", "EXEC",
    "EXECUTE", "FETCH", "GOTO", "IF", "KILL", "OPEN", "PRINT", "RAISERROR", "READTEXT",
    "RECONFIGURE", "RESTORE", "RETURN", "REVERT", "ROLLBACK", "SAVE", "SET", "SETUSER", "SHUTDOWN",
    "THROW", "TRUNCATE", "UPDATETEXT", "USE", "WAITFOR", "WHILE", "WITH", "WRITETEXT",
}  # fmt: skip
_STOPS = _FIRST_WORDS | {":", "VALUES", "TO", "FROM", "("}
# No statement ends with one of these.
_JOINING_WORDS = frozenset(
    {"UNION", "EXCEPT", "INTERSECT", "THEN", "FOR", "OR", "AS", "WITH", ",", "="}
)
# After each of these words, the first of the listed ones continues the same statement.
_CONTINUED_BY = {
    "WITH": _DATA_WORDS,
    "INSERT": frozenset({"SELECT", "VALUES", "EXEC", "EXECUTE"}),
    "UPDATE": frozenset({"SET"}),
    "BULK": frozenset({"INSERT"}),
}
# The start of a statement within another, and the word before it.
_INNER_STATEMENTS = frozenset({("THEN", "UPDATE"), ("AS", "WITH")})
# What ALTER TABLE, ALTER ROLE and the like can drop.
_PARTS = frozenset({
    "COLUMN", "CONSTRAINT", "PERIOD", "MEMBER", "NOT", "PERSISTED", "ROWGUIDCOL", "SPARSE",
    "MASKED", "HIDDEN", "FILTER", "BLOCK", "TARGET",
})  # fmt: skip


def statement_end(stream: Stream) -> int:
    """Return where the statement that starts at the stream's position ends."""
    start = stream.position
    stream.position += 0 if stream.at("(") else 1
    end = _end(stream, stream.words[start], stream.peek())
    stream.position = start
    return end


def expression_end(stream: Stream) -> int:
    """Return where the next statement starts, which may be at the stream's position."""
    start = stream.position
    end = _end(stream, "", "")
    stream.position = start
    return end


def _end(stream: Stream, verb: str, noun: str) -> int:
    awaited = _awaited(stream, verb)
    if (verb, noun) == ("ALTER", "DATABASE"):
        awaited = frozenset({"SET"})
    is_listing_permissions = verb in _PERMISSION_WORDS
    while True:
        stream.position = stream.find(_STOPS)
        word = stream.peek()
        if word in (";", ""):
            return stream.position
        if word == "(":
            if stream.peek(1) == "SELECT" and "VALUES" in awaited and stream.peek(-1) != "TOP":
                awaited = frozenset()
            stream.position += 1
            stream.position = stream.find((")",))
            stream.accept(")")
            continue
        if word == ":" and _is_after_label(stream):
            return stream.position - 1
        is_first_word = word in _FIRST_WORDS and not is_listing_permissions
        if is_first_word and word not in awaited and not _continues(stream, verb):
            return stream.position
        stream.position += 1
        if word in ("TO", "FROM"):
            is_listing_permissions = False
        elif word in awaited or (stream.peek(-2), word) in _INNER_STATEMENTS:
            awaited = frozenset() if verb == "BULK" else _awaited(stream, word)


def _awaited(stream: Stream, word: str) -> frozenset[str]:
    """Return the words that must yet come after a word that has just been read."""
    return frozenset() if stream.at("STATISTICS") else _CONTINUED_BY.get(word, frozenset())


def _is_after_label(stream: Stream) -> bool:
    return stream.peek(1) != ":" and stream.peek(-1).isidentifier()


def _continues(stream: Stream, verb: str) -> bool:
    """Whether a word that can start a statement does not do so here."""
    before = stream.peek(-1)
    after = stream.peek(1)
    if before in _JOINING_WORDS or (stream.peek(-2), before) == ("UNION", "ALL"):
        return True
    match stream.peek():
        case "WITH":
            return not _starts_common_table(stream)
        case "IF":  # DROP TABLE IF EXISTS name
            return after == "EXISTS" and stream.peek(2) != "("
        case "UPDATE" | "DELETE":  # IF UPDATE(column), or a foreign key's action
            return after == "(" or (before == "ON" and after in ("CASCADE", "NO", "SET"))
        case "SET":
            return after in ("(", "NULL", "DEFAULT")
        case "MERGE":
            return after in ("JOIN", "RANGE")
        case "FETCH":
            return (
                before in ("ROW", "ROWS")
                and after in ("FIRST", "NEXT")
                and stream.peek(2) != "FROM"
            )
        case "ALTER" | "DROP":
            return verb == "ALTER" and (after in _PARTS or before == "SERVER")
        case "ENABLE" | "DISABLE":
            return after != "TRIGGER" or (verb == "ALTER" and stream.peek(3) not in ("ON", "."))
        case "THROW":  # it is not reserved, so it may name a column
            is_number = after.isdigit() or after.startswith("@")
            return not is_number and after not in (";", "", "END", "ELSE")
    return False


def _starts_common_table(stream: Stream) -> bool:
    """Whether `WITH name [(columns)] AS (` comes next, rather than a hint or an option."""
    if stream.peek(1) == "XMLNAMESPACES":
        return True
    ahead = 2
    if stream.peek(1) != "(" and stream.peek(2) == "(":
        ahead = 3
        while stream.peek(ahead) not in ("(", ")", ""):
            ahead += 1
        ahead += 1
    return (stream.peek(ahead), stream.peek(ahead + 1)) == ("AS", "(")
