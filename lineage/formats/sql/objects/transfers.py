"""Reads the statements that load a table from files, or unload a query into them."""

import re

from lineage.formats.sql.dialects import Name
from lineage.formats.sql.objects import files, stages
from lineage.formats.sql.objects.commands import at_text, move_past, text
from lineage.formats.sql.objects.files import Location
from lineage.formats.sql.objects.loads import Load, Unload
from lineage.formats.sql.outline import outline_of
from lineage.formats.sql.parsing.parser import Command, Statement, parse_statement
from lineage.formats.sql.routines.syntax.stream import Stream
from lineage.formats.sql.routines.syntax.texts import Edit, edited, string_content, wrapped
from lineage.formats.sql.splitting.tokens import Span

_NAMES_FIELDS = re.compile(
    r"\b(parquet|avro|orc|(nd)?json|jsonl|newline_delimited_json|xml|match_by_column_name)\b", re.I
)
# These load the fields of a file with names by their positions all the same.
_LOADS_BY_POSITION = ("postgres", "redshift", "tsql")


def _unload(stream: Stream, query: Span, location: Location) -> Unload:
    statement = parse_statement(query, stream.rules)
    tables = outline_of(statement, stream.rules).needs
    return Unload(statement, tables, location, _is_by_name(stream, query))


def _is_by_name(stream: Stream, query: Span | None = None) -> bool:
    """Whether a statement, outside its query, gives a format that names its fields."""
    words = stream.span().text_without_comments
    if query:
        words = words.replace(query.text_without_comments, "")
    return stream.rules.name not in _LOADS_BY_POSITION and bool(_NAMES_FIELDS.search(words))


def _location(stream: Stream) -> Location | None:
    """Read a stage or a path, if one comes next."""
    if stream.peek().startswith("@") and stream.rules.name == "snowflake":
        return Location(stage=files.stage_at(stream))
    written = text(stream) if at_text(stream) else ""
    return files.location_of(written, stream.rules) if written else None


def _names(stream: Stream) -> tuple[Name, ...]:
    """Read a list of columns, if one comes next. What follows each name is left aside."""
    if not stream.at("("):
        return ()
    return tuple(item.name() for item in stream.bracketed().without_query().items())


def _table_as_query(stream: Stream) -> Span:
    """Read `(query)`, or `table [(columns)]`."""
    if stream.at("("):
        return stream.bracketed().span()
    start = stream.position
    stream.qualified_name()
    table = stream.window(start, stream.position)
    columns = stream.bracketed().span().text if stream.at("(") else "*"
    return wrapped(table, f"SELECT {columns} FROM")


def copy(stream: Stream) -> Statement | Command | None:
    """COPY … FROM or TO a file. One from or to the client is left to sqlglot."""
    stream.expect("COPY")
    if stream.accept("INTO"):
        return _copy_into(stream)
    stream.accept("BINARY")
    subject = stream.until("FROM", "TO")
    is_load = stream.advance().word == "FROM"
    location = _location(stream)
    if location is None or stream.has("WHERE"):
        return None
    stream.skip_until()
    if not is_load:
        return _unload(stream, _table_as_query(subject), location)
    return Load(subject.qualified_name(), _names(subject), (location,), _is_by_name(stream))


def _copy_into(stream: Stream) -> Statement | Command | None:
    if target := _location(stream):
        stream.expect("FROM")
        query = _table_as_query(stream)
        if stream.has("PARTITION"):  # it names columns
            return None
        return _unload(stream, stages.as_tables(Stream.of(query, stream.rules)), target)
    table = stream.qualified_name()
    names = _names(stream)
    from_at = stream.position
    if not stream.accept("FROM"):  # from the table's own stage
        own = stream.rules.stored_name(f"%{table[-1].text}")
        return Load(table, names, (Location(stage=(*table[:-1], own)),), _is_by_name(stream))
    if stream.at("(") and stream.rules.name == "snowflake":
        stream.bracketed()
        stream.window(stream.position, len(stream.words)).without_query()
        cuts = [Edit(from_at, from_at + 2), Edit(stream.position - 1, len(stream.words))]
        insert = Stream.of(edited(stream, [Edit(0, 1, "INSERT"), *cuts]), stream.rules)
        return parse_statement(stages.as_tables(insert), stream.rules)
    source = _location(stream)
    stream.skip_until()
    return Load(table, names, (source,), _is_by_name(stream)) if source else None


def create_pipe(stream: Stream) -> Statement | Command | None:
    stream.skip_until("AS")
    stream.expect("AS")
    return copy(stream.unwrapped())


def bulk_insert(stream: Stream) -> Load | None:
    stream.expect("BULK", "INSERT")
    table = stream.qualified_name()
    stream.expect("FROM")
    location = _location(stream)
    stream.skip_until()
    return Load(table, (), (location,), is_by_name=False) if location else None


def load_data(stream: Stream) -> Load | None:
    """LOAD DATA, of MySQL, Hive or BigQuery."""
    stream.without_query()
    if stream.rules.name == "bigquery":
        return _load_from_files(stream)
    stream.until("INFILE", "INPATH")
    stream.advance()
    location = _location(stream)
    move_past(stream, "TABLE")
    table = stream.qualified_name()
    if stream.accept("PARTITION"):
        stream.bracketed()
    stream.until("(", "SET")
    if stream.peek(-1) == "CHARACTER" and stream.accept("SET"):
        stream.until("(", "SET")
    names = _names(stream)
    computed = tuple(map(_computed, stream.rest().items())) if stream.accept("SET") else ()
    stream.expect_end()
    return Load(table, names, (location,), _is_by_name(stream), computed) if location else None


def _computed(item: Stream) -> tuple[Name, frozenset[str]]:
    name = item.name()
    item.expect("=")
    keys = set()
    while not item.is_done:
        if item.at_name():
            keys.add(item.name().key)
        else:
            item.advance()
    return name, frozenset(keys)


def _load_from_files(stream: Stream) -> Load | None:
    stream.expect("LOAD", "DATA")
    stream.advance()
    table = stream.qualified_name()
    names = _names(stream)
    stream.until("FROM")
    locations = tuple(files.locations_in(stream.rest()))
    return Load(table, names, locations, _is_by_name(stream)) if locations else None


def unload(stream: Stream) -> Unload | None:
    """Redshift's UNLOAD, whose query is a string, or Athena's."""
    stream.expect("UNLOAD")
    inside = stream.bracketed()
    query = string_content(inside) if inside.at_kind("string") else inside.rest().span()
    inside.expect_end()
    stream.expect("TO")
    location = _location(stream)
    if query is None or location is None or stream.has("PARTITION"):
        return None
    return _unload(stream, query, location)


def export_data(stream: Stream) -> Unload | None:
    locations = files.locations_in(stream.until("AS"))
    stream.expect("AS")
    return _unload(stream, stream.rest().span(), locations[0]) if locations else None


def insert_into_directory(stream: Stream) -> Unload | None:
    move_past(stream, "DIRECTORY")
    location = _location(stream)
    options = stream.until("SELECT", "WITH", "FROM").without_query()
    location = location or next(iter(files.locations_in(options)), None)
    return _unload(stream, stream.rest().span(), location) if location else None


def select_into_file(stream: Stream) -> Unload | None:
    """MySQL's SELECT … INTO OUTFILE, whose clause may stand before FROM or last."""
    start = stream.find(("INTO",))
    stream.position = start + 1
    location = _location(stream) if stream.accept_any("OUTFILE", "DUMPFILE") else None
    if location is None:
        return None
    stream.skip_until("FROM")
    return _unload(stream, edited(stream, [Edit(start, stream.position)]), location)


def db2_transfer(stream: Stream) -> Command | None:
    """Db2's `EXPORT TO file OF type query`, and `IMPORT` or `LOAD FROM file OF type … INTO t`."""
    stream.until("FROM", "TO")
    is_load = stream.advance().word == "FROM"
    location = Location(path=stream.until("OF").span().text.strip("'\""))
    stream.expect("OF")
    if not is_load:
        stream.until("SELECT", "WITH")
        return _unload(stream, stream.rest().span(), location)
    if stream.at("CURSOR") or stream.has("METHOD"):
        return None
    move_past(stream, "INTO")
    return Load(stream.qualified_name(), _names(stream), (location,), is_by_name=False)
