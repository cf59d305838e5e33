"""Statements of plain SQL in procedural code, and the variables that they set."""

import re
from dataclasses import replace

from lineage.formats.sql.routines.syntax import form, phrases
from lineage.formats.sql.routines.syntax.parser import Parsed, Parser
from lineage.formats.sql.routines.syntax.stream import Stream
from lineage.formats.sql.routines.syntax.texts import Edit, edited, unknown_condition

QUERY_WORDS = ("SELECT", "WITH", "VALUES", "TABLE", "(")
WRITE_WORDS = ("INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE")
_FIRST_WORD = re.compile(
    r"ALTER|ANALY[SZ]E|BACKUP|BULK|CHECKPOINT|CLUSTER|COMMENT|COPY|CREATE|DBCC|DENY|DESC(RIBE)?"
    r"|DISABLE|DISCARD|DROP|ENABLE|EXPLAIN|EXPORT|FLUSH|GRANT|IMPORT|KILL|LIST|(UN)?LISTEN|(UN)?LOAD"
    r"|(UN)?LOCK|NOTIFY|OPTIMIZE|PUT|REASSIGN|RECONFIGURE|REFRESH|REINDEX|REMOVE|RENAME|RESET"
    r"|RESTORE|REVOKE|SECURITY|SET|SHOW|TRUNCATE|UNDROP|UNSET|USE|VACUUM"
)
_NOT_VARIABLES = ("OUTFILE", "DUMPFILE", "TABLE")


def is_sql(stream: Stream) -> bool:
    word = stream.peek()
    return word in QUERY_WORDS or word in WRITE_WORDS or bool(_FIRST_WORD.fullmatch(word))


def statement(parser: Parser) -> Parsed:
    """Read a statement of SQL in which INTO names variables."""
    parser.position = parser.start
    if not is_sql(parser):
        raise parser.unexpected()
    stream = parser.whole()
    if stream.rules.name != "mysql" or ":" not in stream.words:
        return with_into(stream)
    if nodes := _select_of_assignments(stream):
        return nodes
    stream.position = 0
    return [with_into(stream), *_inline_assignments(stream)]


def verbatim(parser: Parser) -> form.Sql:
    """Read a statement of SQL that sets no variables."""
    span = parser.whole().span()
    return form.Sql(span=span, sql=span)


def main_verb(stream: Stream) -> str:
    """Move to the SELECT, INSERT or the like that follows any WITH clause, and return it."""
    if stream.at("WITH"):
        stream.position = stream.find(("SELECT", "VALUES", *WRITE_WORDS))
    return stream.peek()


def with_into(stream: Stream) -> form.Sql:
    """Take the INTO clause, if there is one, out of a statement."""
    span = stream.span()
    if "INTO" not in stream.words:
        return form.Sql(span=span, sql=span)
    edits = []
    is_write = main_verb(stream) in WRITE_WORDS
    if is_write:
        is_oracle = stream.rules.name == "oracle"
        stream.position = stream.find(("RETURNING", "RETURN") if is_oracle else ("RETURNING",))
        edits.append(Edit(stream.position, stream.position + 1, "RETURNING"))
    elif stream.peek() not in (*QUERY_WORDS, "SHOW", "EXPLAIN", ""):
        return form.Sql(span=span, sql=span)
    elif stream.is_done:  # `WITH … (SELECT …) INTO x`
        stream.position = 0

    stream.position = stream.find(("INTO",))
    if stream.is_done or _is_into_table(stream):
        return form.Sql(span=span, sql=span)
    if (stream.peek(-2), stream.peek(-1)) == ("BULK", "COLLECT"):
        stream.position -= 2
    start = stream.position
    targets, is_bulk = phrases.into(stream)
    edits.append(Edit(start, stream.position))
    is_cleared = stream.rules.name in ("postgres", "redshift") or is_bulk
    raises_without_row = stream.rules.name == "oracle" and not is_write
    return form.Sql(
        span=span,
        sql=edited(stream, edits),
        into=targets,
        is_bulk=is_bulk,
        keeps_old_values=not (is_cleared or raises_without_row),
    )


def _is_into_table(stream: Stream) -> bool:
    """Whether the INTO that comes next writes a table or a file."""
    if stream.rules.name == "redshift" and stream.peek(1) in ("TEMP", "TEMPORARY"):
        return True
    is_temporary = stream.peek(1).startswith("#") or stream.peek(2) == "TABLE"
    return is_temporary or stream.peek(1) in _NOT_VARIABLES or stream.peek(-1) == "ERRORS"


def _at_assignment(stream: Stream) -> bool:
    return stream.peek().startswith("@") and (stream.peek(1), stream.peek(2)) == (":", "=")


def _select_of_assignments(stream: Stream) -> list[form.Statement]:
    """Read MySQL's `SELECT @a := x, @b := y FROM …`, which sets variables and also gives rows."""
    targets: list[form.Target] = []
    edits = []
    while stream.accept("," if targets else "SELECT") and _at_assignment(stream):
        edits.append(Edit(stream.position, stream.position + 3))
        targets.append(form.Target((stream.name(),)))
        stream.until(",", "FROM")
    is_whole_list = stream.peek(-1) != "," and stream.peek() in ("FROM", "")
    if not is_whole_list or len(targets) != stream.words.count(":"):
        return []
    rows = form.Sql(span=stream.span(), sql=edited(stream, edits))
    assignment = replace(rows, into=tuple(targets), keeps_old_values=stream.at("FROM"))
    # A value may read what another has set, for this row or the one before.
    return [
        form.Loop(
            span=rows.span,
            body=(assignment,),
            condition=unknown_condition(stream),
            is_tested_last=True,
        ),
        rows,
    ]


def _inline_assignments(stream: Stream) -> list[form.Statement]:
    """Report each `@name := value` within a statement of MySQL, unless it only counts."""
    unread: list[form.Statement] = []
    stream.position = 0
    while not stream.is_done:
        if not _at_assignment(stream):
            stream.advance()
            continue
        assignment = stream.until(",", ")", "AS", "FROM", "WHERE")
        if not all(_is_counting(word, assignment.peek()) for word in assignment.words):
            reason = "An assignment within a statement is not followed."
            unread.append(form.Unread(span=assignment.span(), reason=reason))
    return unread


def _is_counting(word: str, variable: str) -> bool:
    return word in (variable, ":", "=", "+", "-", "ROW_COUNT", "(", ")") or word.isdigit()
