"""Reads the expressions of code that need no parser, and those that it refuses."""

from catalog.gaps import Cause
from lineage.formats.sql.model import Relation, Uses, Value, merge_values
from lineage.formats.sql.query.strings import without_marks
from lineage.formats.sql.routines import contents
from lineage.formats.sql.routines.frame import Frame
from lineage.formats.sql.splitting.tokens import Span, name_at

_OPERATORS = frozenset([*"+-*/<>=!.", "AND", "OR", "NOT", "IS", "NULL", "TRUE", "FALSE", "BETWEEN"])


def plain_variable(frame: Frame, span: Span) -> Relation | None:
    """Read an expression that is only a variable or its field, which needs no parser."""
    parts = name_at(span.tokens, 0, frame.rules) if span.tokens[0].kind != "string" else ()
    if len(span.tokens) != 2 * len(parts) - 1:
        return None
    uses = Uses()
    content = frame.variable(parts, uses)
    if uses.warnings:
        return None
    if uses.named:
        frame.record_need(uses.named)
    return content


def plain_arithmetic(frame: Frame, span: Span) -> Relation | None:
    """Read an expression that only compares or adds variables and numbers, without the parser."""
    words = span.words()
    if "?" in words or ("+" in words and frame.rules.name == "tsql"):  # it may build a string
        return None
    uses = Uses()
    values = []
    for position, word in enumerate(words):
        if word in _OPERATORS or word.isdecimal() or (position and words[position - 1] == "."):
            continue
        content = frame.variable(name_at(span.tokens, position, frame.rules), uses)
        if content is None or content.columns or uses.warnings:
            return None
        values.append(content.whole)
    if not values:
        return None
    merged = merge_values(values)
    if uses.named or merged.unnamed:
        frame.record_need(uses.named | merged.unnamed)
    text = without_marks(span.text_without_comments)
    return contents.scalar(
        Value(direct=dict.fromkeys(merged.direct, text), indirect=merged.indirect)
    )


def from_tokens(frame: Frame, span: Span, error: str) -> Relation:
    """Take an expression that does not parse to come from every variable in it.

    That leaves nothing out, unless it holds a query or calls a routine.
    """
    uses = Uses()
    values = []
    is_followed = not {"SELECT", "FROM"}.intersection(span.words())
    for position, token in enumerate(span.tokens):
        is_first = token.kind in ("word", "name") and span.tokens[position - 1].text != "."
        parts = name_at(span.tokens, position, frame.rules) if is_first else ()
        if content := frame.variable(parts, uses):
            values.append(content.whole)
            uses.named |= content.whole.unnamed
        elif parts and frame.can_call(parts):
            is_followed = False
        elif token.kind == "string" and " " in token.text and len(token.text) > 40:
            is_followed = False  # it may be SQL that is run later
    if uses.named:
        frame.record_need(uses.named)
    if not is_followed:
        frame.add_gap(span.text_without_comments, Cause.NOT_UNDERSTOOD, error)
    merged = merge_values(values)
    return contents.scalar(Value(direct=merged.direct, indirect=merged.indirect))
