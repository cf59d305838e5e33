"""Where a statement's files lie, and which of their fields it means.

A field is named `$1`, `$2` and so on, unless the format names its fields.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

from lineage.formats.sql.context import StatementContext
from lineage.formats.sql.dialects import DialectRules, Name, QualifiedName
from lineage.formats.sql.model import Column, Flow, Table, merge_values
from lineage.formats.sql.objects import places
from lineage.formats.sql.objects.commands import options, texts_of
from lineage.formats.sql.routines.syntax.stream import Stream

_LOCATION_OPTIONS = ("LOCATION", "URIS", "URI", "FILENAME", "PATH")


@dataclass(frozen=True)
class Location:
    """A stage or a path."""

    stage: QualifiedName = ()
    path: str = ""


def stage_at(stream: Stream) -> QualifiedName:
    """Read `@schema.stage/path`, and return the stage's name. That of a table is `%table`."""
    start = stream.position
    stream.advance()
    while stream.peek() not in (",", ")", "(", ";", "") and _touches_last(stream):
        stream.advance()
    written = stream.span(start, stream.position).text
    return stage_named(written, stream.rules)


def _touches_last(stream: Stream) -> bool:
    last = stream.tokens[stream.position - 1]
    return stream.tokens[stream.position].start == last.start + len(last.text)


def stage_named(written: str, rules: DialectRules) -> QualifiedName:
    name = re.match(r'@((?:"[^"]*"|[^/])*)', written)
    parts = re.findall(r'"([^"]+)"|([^."]+)', name[1] if name else "")
    names = tuple(rules.sql_name(quoted or bare, is_quoted=bool(quoted)) for quoted, bare in parts)
    return names or (rules.sql_name("~"),)


def location_of(written: str, rules: DialectRules) -> Location:
    """Tell a stage from a path, in the text of a string."""
    if written.startswith("@") and rules.name == "snowflake":
        return Location(stage=stage_named(written, rules))
    return Location(path=written)


def locations_in(stream: Stream) -> list[Location]:
    """List the places that the options of a statement name."""
    for value in options(stream, *_LOCATION_OPTIONS):
        if value.peek().startswith("@"):
            return [Location(stage=stage_at(value))]
    paths = filter(None, texts_of(stream, *_LOCATION_OPTIONS))
    return list(dict.fromkeys(location_of(path, stream.rules) for path in paths))


def dataset(context: StatementContext, location: Location) -> Table:
    if location.stage:
        return places.stage(context, location.stage)
    return places.file(context, location.path)


def fields(
    file: Table, rules: DialectRules, names: list[Name], *, is_by_name: bool
) -> list[Column]:
    """Return the fields of a file that belong to some columns."""
    if not is_by_name:
        names = [rules.sql_name(f"${number + 1}", is_quoted=True) for number in range(len(names))]
    return [file.column(name) for name in names]


def fields_read(
    context: StatementContext, file: Table, names: list[Name], *, is_by_name: bool
) -> list[Column]:
    """Do as `fields`, and record that the statement reads them."""
    found = fields(file, context.rules, names, is_by_name=is_by_name)
    context.uses.tables[file] = None
    context.uses.named.update(found)
    return found


def join_formats(flows: list[Flow]) -> None:
    """Let a field that is read by name be any that is written by position, and the reverse."""
    unloads: dict[Table, list[Flow]] = defaultdict(list)
    for flow in flows:
        if flow.target and flow.kind == "unload":
            unloads[flow.target].append(flow)
    for file, flows_into_it in unloads.items():
        written = {column for flow in flows_into_it for column, _ in flow.assignments}
        only_read = [
            each for each in file.columns if each not in written and not _is_metadata(each)
        ]
        for flow in flows_into_it:
            ways = {_is_positional(column) for column, _ in flow.assignments}
            row = merge_values(value for _, value in flow.assignments)
            flow.assignments += [
                (each, row) for each in only_read if _is_positional(each) not in ways
            ]


def _is_positional(column: Column) -> bool:
    return column.name.text.startswith("$")


def _is_metadata(column: Column) -> bool:
    return column.name.text.upper().startswith("METADATA$")
