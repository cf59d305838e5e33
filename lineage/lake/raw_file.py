"""Writes the Spark SQL that opens a delivered file, with a column of text for each of its own."""

import codecs
import re
from dataclasses import dataclass

from catalog.errors import HeadwaterError, quoted
from catalog.lake.rules import OWN_PREFIX
from catalog.lake.settings import Column, Dataset, DatasetSettings
from catalog.lake.spark_syntax import parse_hive_type
from lineage.lake.literals import identifier, indented_list, literal
from lineage.lake.tables import column_definitions

ROW = f"{OWN_PREFIX}row"  # a row's number in the file
MALFORMED = f"{OWN_PREFIX}malformed"  # the text of a row with too many or too few cells
_FILE_VIEW = f"{OWN_PREFIX}file"
_LINES_VIEW = f"{OWN_PREFIX}lines"
_POSITION_COLUMNS = "input_file_name() AS _hw_path, monotonically_increasing_id() AS _hw_place"
_ROW_NUMBER = "row_number() OVER (PARTITION BY _hw_path ORDER BY _hw_place)"

_SPARKS_OWN_CHARSETS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "ascii", "iso8859-1")
_JAVA_CHARSETS = {"ascii": "us-ascii", "utf-16-le": "utf-16le", "utf-16-be": "utf-16be"}
_SERDE_OPTIONS = {"separatorChar": "sep", "quoteChar": "quote", "escapeChar": "escape"}
_KNOWN_SERDES = re.compile(r"(?i)opencsvserde|lazysimpleserde|parquethiveserde")


@dataclass(frozen=True)
class RawFile:
    statements: list[str]  # to run before the query
    query: str  # gives the dataset's file columns, ROW and MALFORMED


def is_read_as_text(dataset: Dataset, column: Column) -> bool:
    """Whether the column is read as text, which Parquet's nested values and bytes cannot be."""
    hive_type = parse_hive_type(column.settings.hive_type)
    is_structured = hive_type.is_nested or hive_type.sql == "BINARY"
    return not (dataset.settings.format == "parquet" and is_structured)


def open_file(dataset: Dataset, path: str) -> RawFile:
    settings = dataset.settings
    if settings.serde and not _KNOWN_SERDES.search(settings.serde):
        raise HeadwaterError(f"No query can be written for the Serde {quoted(settings.serde)}.")
    exact_path = re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path)  # or Spark would read it as a pattern
    if settings.format == "parquet":
        return _open_parquet(dataset, exact_path)
    return _open_csv(dataset, exact_path)


def _open_parquet(dataset: Dataset, path: str) -> RawFile:
    cells = []
    for column in dataset.file_columns:
        value = identifier(column.name_in_file)
        if is_read_as_text(dataset, column):
            value = f"CAST({value} AS STRING)"
        cells.append(f"{value} AS {identifier(column.name)}")
    view = _create_view(_FILE_VIEW, "PARQUET", {"path": path})
    return RawFile([view], _numbered_rows(cells, malformed="CAST(NULL AS STRING)"))


def _open_csv(dataset: Dataset, path: str) -> RawFile:
    settings = dataset.settings
    columns = dataset.file_columns
    charset = codecs.lookup(settings.encoding).name.removesuffix("-sig")
    statements = []
    if charset not in _SPARKS_OWN_CHARSETS:
        statements.append("SET spark.sql.legacy.javaCharsets = true")

    types = {f"c{position}": "STRING" for position in range(len(columns))}
    types[MALFORMED] = "STRING"
    statements.append(_create_view(_FILE_VIEW, "CSV", _csv_options(settings, path, charset), types))
    cells = [
        f"nullif(c{position}, '') AS {identifier(column.name)}"
        for position, column in enumerate(columns)
    ]
    query = _numbered_rows(cells, malformed=MALFORMED)
    if settings.header_lines > 1:
        options = {"path": path, **_line_separator(settings)}
        statements.append(_create_view(_LINES_VIEW, "TEXT", options))
        query = _without_header(dataset, query)
    return RawFile(statements, query)


def _without_header(dataset: Dataset, query: str) -> str:
    """Skip a header of several lines.

    Spark skips one header line at most, and every blank line. So the query counts the header's
    lines that are not blank, and skips as many rows.
    """
    positioned = f"SELECT *, {_POSITION_COLUMNS} FROM {_LINES_VIEW}"
    numbered = f"SELECT *, {_ROW_NUMBER} AS line FROM ({positioned})"
    is_header = f"line <= {dataset.settings.header_lines} AND value RLIKE '[^\\\\x00\\\\r]'"
    count = f"SELECT count(DISTINCT line) FROM ({numbered}) WHERE {is_header}"
    names = [identifier(column.name) for column in dataset.file_columns]
    selected = indented_list([*names, MALFORMED, f"{ROW} - _hw_skip AS {ROW}"])
    return (
        f"SELECT{selected}FROM ({query})\n"
        f"CROSS JOIN ({count}) AS header (_hw_skip)\nWHERE {ROW} > _hw_skip"
    )


def _create_view(
    name: str, file_format: str, options: dict[str, str], types: dict[str, str] | None = None
) -> str:
    view = f"{name} {column_definitions(types)}" if types else name
    listed = indented_list(f"{option} {literal(value)}" for option, value in options.items())
    return f"CREATE OR REPLACE TEMPORARY VIEW {view} USING {file_format} OPTIONS ({listed})"


def _numbered_rows(cells: list[str], malformed: str) -> str:
    selected = indented_list([*cells, f"{malformed} AS {MALFORMED}", f"{_ROW_NUMBER} AS {ROW}"])
    return f"SELECT{selected}FROM (SELECT *, {_POSITION_COLUMNS} FROM {_FILE_VIEW})"


def _csv_options(settings: DatasetSettings, path: str, charset: str) -> dict[str, str]:
    options = {
        "path": path,
        "encoding": _java_charset(charset),
        "sep": settings.field_delimiter,
        "escape": '"',
        "header": "true" if settings.header_lines == 1 else "false",
        "multiLine": "true",  # a quoted cell may hold line breaks
        "columnNameOfCorruptRecord": MALFORMED,
        **_line_separator(settings),
    }
    options |= _serde_options(settings)
    options["sep"] = options["sep"].replace("\\", "\\\\")  # Spark reads escapes in this one
    return options


def _line_separator(settings: DatasetSettings) -> dict[str, str]:
    if settings.row_delimiter in ("\n", "\r\n", "\r"):
        return {}
    return {"lineSep": settings.row_delimiter}


def _java_charset(python_name: str) -> str:
    name = re.sub(r"^cp(125\d)$", r"windows-\1", python_name).replace("iso8859", "iso-8859")
    return _JAVA_CHARSETS.get(name, name)


def _serde_options(settings: DatasetSettings) -> dict[str, str]:
    """Spark's options for the SerdeProperties, which are JSON or Hive's 'name' = 'value'."""
    options = {}
    for hive_name, option in _SERDE_OPTIONS.items():
        pattern = rf"""{hive_name}['"]?\s*[:=]\s*(['"])((?:\\.|.)+?)\1"""
        if found := re.search(pattern, settings.serde_properties[:2_000]):
            value = found[2]
            options[option] = "\t" if value == r"\t" else value[-1]
    return options
