"""Snowflake's stages: their definitions, and the queries that read them."""

from dataclasses import dataclass

from lineage.formats.sql.context import StatementContext
from lineage.formats.sql.dialects import QualifiedName
from lineage.formats.sql.objects import files, places
from lineage.formats.sql.objects.commands import move_past, texts_of
from lineage.formats.sql.parsing.parser import Command, Statement, parse_statement
from lineage.formats.sql.routines.syntax.stream import Stream
from lineage.formats.sql.routines.syntax.texts import Edit, edited, unquoted
from lineage.formats.sql.splitting.tokens import Span

_BEFORE_A_TABLE = ("FROM", "JOIN", "USING", ",")


@dataclass(frozen=True)
class CreateStage(Command):
    name: QualifiedName
    comment: str

    def apply(self, context: StatementContext) -> None:
        stage = places.stage(context, self.name)
        stage.is_declared = True
        stage.is_dropped = False
        stage.comment = self.comment


@dataclass(frozen=True)
class DropStage(Command):
    name: QualifiedName

    def apply(self, context: StatementContext) -> None:
        places.stage(context, self.name).is_dropped = True


def create_stage(stream: Stream) -> CreateStage:
    move_past(stream, "STAGE")
    name = stream.qualified_name()
    comments = texts_of(stream.rest().without_query(), "COMMENT")
    return CreateStage(name, "".join(comments))


def drop_stage(stream: Stream) -> DropStage:
    move_past(stream, "STAGE")
    name = stream.qualified_name()
    stream.expect_end()
    return DropStage(name)


def query_of_stage(stream: Stream) -> Statement | None:
    """Read any statement that has a stage in a FROM clause."""
    span = as_tables(stream)
    return None if span.text == stream.span().text else parse_statement(span, stream.rules)


def as_tables(stream: Stream) -> Span:
    """Write each stage as a table `"@NAME"`, and its fields `$1` and `$1:name` as columns."""
    stream.position = 0
    stages = []
    fields = []
    while not stream.is_done:
        if edit := _stage(stream):
            stages.append(edit)
        elif stream.peek().startswith("$") and stream.peek()[1:].isdigit():
            fields.append(_field(stream))
        else:
            stream.advance()
    return edited(stream, sorted([*stages, *fields])) if stages else stream.span()


def _stage(stream: Stream) -> Edit | None:
    start = stream.position
    written = stream.tokens[start].text
    if stream.peek(-1) not in _BEFORE_A_TABLE or not written.startswith(("@", "'@")):
        return None
    if not stream.at_kind("string"):
        name = files.stage_at(stream)
    elif stream.peek(-1) == "FROM" and stream.peek(-2) != "DISTINCT":
        name = files.stage_named(unquoted(stream.advance().text, stream.rules), stream.rules)
    else:
        return None
    if stream.at("(") and stream.peek(2) == "=":  # its format
        stream.bracketed()
    texts = [*(part.text for part in name[:-1]), f"@{name[-1].text}"]
    return Edit(start, stream.position, ".".join(map(_quoted, texts)))


def _field(stream: Stream) -> Edit:
    start = stream.position
    position = stream.advance().text
    if position != "$1" or not stream.at(":") or stream.peek(1) == ":":
        return Edit(start, stream.position, _quoted(position))
    stream.advance()
    name = _quoted(stream.name().text.upper())
    return (
        Edit(start, stream.position + 1, f"{name}:")
        if stream.at(".")
        else Edit(start, stream.position, name)
    )


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
