"""Rewrites the forms by which code refers to variables and cursors, for sqlglot to parse."""

from collections.abc import Iterator

from lineage.formats.sql.dialects import DialectRules
from lineage.formats.sql.routines.syntax.stream import Stream
from lineage.formats.sql.routines.syntax.texts import Edit, edited, span_of
from lineage.formats.sql.splitting.tokens import Span

_ATTRIBUTES = ("FOUND", "NOTFOUND", "ISOPEN", "ROWCOUNT", "BULK_ROWCOUNT", "BULK_EXCEPTIONS")
_SIGNS = frozenset([":", "%", "CURRENT", "UPDATE", "EXISTS", "NEW", ")"])


def for_sqlglot(span: Span, rules: DialectRules, *, is_expression: bool) -> Span:
    """Rewrite a statement or an expression. A field whose name starts with % gives no value."""
    if rules.name not in ("oracle", "tsql") and "CURRENT" not in span.words():
        return span
    stream = Stream.of(span, rules)
    edits = list(_edits(stream, is_expression=is_expression))
    return edited(stream, edits) if edits else span


def _edits(stream: Stream, *, is_expression: bool) -> Iterator[Edit]:
    is_oracle = stream.rules.name == "oracle"
    for position, word in enumerate(stream.words):
        if word not in _SIGNS:
            continue
        stream.position = position
        if stream.at("CURRENT", "OF"):
            stream.position += 2
            stream.accept("GLOBAL")
            cursor = stream.until("RETURNING", "OPTION").span().text
            quote = "`" if stream.rules.name == "mysql" else '"'
            yield Edit(position, stream.position, f"{cursor}.{quote}%FOUND{quote} = 1")
        elif stream.rules.name == "tsql":
            if is_expression and stream.at("UPDATE", "("):
                yield Edit(position, position + 2, "(inserted.")
        elif not is_oracle:
            continue
        elif word == ":" and stream.peek(2) == ".":  # :NEW.column
            yield Edit(position, position + 1)
        elif word == "%" and stream.peek(1) in _ATTRIBUTES:
            yield Edit(position, position + 2, f'."%{stream.peek(1)}"')
        elif (
            word == "NEW"
            and stream.peek(1).isidentifier()
            and stream.peek(2) in ("(", ".")
            and stream.peek(-1) in ("", "(", ",", "SELECT")
        ):
            yield Edit(position, position + 1)  # before a constructor
        elif word == "EXISTS" and stream.peek(-1) == ".":
            yield Edit(position, position + 1, '"%EXISTS"')
        elif stream.at(")", "(") and is_expression:  # list(i)(j)
            yield Edit(position, position + 2, ",")


def as_query(span: Span, rules: DialectRules, before: str = "SELECT", after: str = "") -> Span:
    """Put words around an expression. PL/pgSQL's may go on with FROM, as a query does."""
    is_bare = before != "SELECT" or Stream.of(span, rules).has("FROM")
    text = span.text_without_comments if is_bare else f"({span.text_without_comments})"
    return span_of(f"{before} {text} {after}", rules, span.line) or span
