"""The statements that show a delivered file to Spark, as one text column for each of its own."""

import codecs
import re
from dataclasses import dataclass

from catalog.errors import HeadwaterError, quoted
from catalog.lake.rules import OWN_PREFIX
from catalog.lake.settings import Column, Dataset, DatasetSettings
from catalog.lake.spark_syntax import hive_type
from lineage.lake.literals import lines, literal, name
from lineage.lake.tables import definitions

ROW, MALFORMED = f"{OWN_PREFIX}row", f"{OWN_PREFIX}malformed"
_VIEW, _LINES = f"{OWN_PREFIX}file", f"{OWN_PREFIX}lines"
_SPARKS_OWN_CHARSETS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "ascii", "iso8859-1")
_SERDE_OPTIONS = {"separatorChar": "sep", "quoteChar": "quote", "escapeChar": "escape"}
_KNOWN_SERDES = re.compile(r"(?i)opencsvserde|lazysimpleserde|parquethiveserde")
_NUMBERED = "row_number() OVER (PARTITION BY _hw_path ORDER BY _hw_place)"
_PLACED = "input_file_name() AS _hw_path, monotonically_increasing_id() AS _hw_place"


@dataclass(frozen=True)
class RawFile:
    statements: list[str]
    query: str


def is_passed_as_it_is(dataset: Dataset, column: Column) -> bool:
    """Parquet's arrays, maps, structs and bytes would not survive being text."""
    kind = hive_type(column.settings.hive_type)
    return dataset.settings.format == "parquet" and (kind.is_nested or kind.sql == "BINARY")


def raw_file(dataset: Dataset, path: str) -> RawFile:
    given = dataset.settings
    if given.serde and not _KNOWN_SERDES.search(given.serde):
        raise HeadwaterError(f"No query can be written for the Serde {quoted(given.serde)}.")
    exact_path = re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path)  # or Spark would read it as a pattern
    return (_parquet if given.format == "parquet" else _csv)(dataset, exact_path)


def _view(view: str, columns: str, kind: str, options: dict[str, str]) -> str:
    given = lines(f"{option} {literal(value)}" for option, value in options.items())
    return f"CREATE OR REPLACE TEMPORARY VIEW {view} {columns}USING {kind} OPTIONS ({given})"


def _query(cells: list[str], malformed: str) -> str:
    chosen = lines([*cells, f"{malformed} AS {MALFORMED}", f"{_NUMBERED} AS {ROW}"])
    return f"SELECT{chosen}FROM (SELECT *, {_PLACED} FROM {_VIEW})"


def _parquet(dataset: Dataset, path: str) -> RawFile:
    cells = [
        f"{name(c.name_in_file)} AS {name(c.name)}"
        if is_passed_as_it_is(dataset, c)
        else f"CAST({name(c.name_in_file)} AS STRING) AS {name(c.name)}"
        for c in dataset.file_columns
    ]
    view = _view(_VIEW, "", "PARQUET", {"path": path})
    return RawFile([view], _query(cells, "CAST(NULL AS STRING)"))


def _csv(dataset: Dataset, path: str) -> RawFile:
    given, columns = dataset.settings, dataset.file_columns
    charset = codecs.lookup(given.encoding).name.removesuffix("-sig")
    statements = ["SET spark.sql.legacy.javaCharsets = true"] * (
        charset not in _SPARKS_OWN_CHARSETS
    )
    options = {
        "path": path,
        "encoding": _java_name(charset),
        "sep": given.field_delimiter,
        "escape": '"',
        "header": str(given.header_lines == 1).lower(),
        "multiLine": "true",  # a quoted cell may hold line breaks
        "columnNameOfCorruptRecord": MALFORMED,
    }
    row_end = (
        {} if given.row_delimiter in ("\n", "\r\n", "\r") else {"lineSep": given.row_delimiter}
    )
    options |= row_end | _serde_options(given)
    options["sep"] = options["sep"].replace("\\", "\\\\")  # Spark reads escapes in this one
    types = {f"c{place}": "STRING" for place in range(len(columns))} | {MALFORMED: "STRING"}
    statements.append(_view(_VIEW, f"{definitions(types)} ", "CSV", options))
    cells = [f"nullif(c{place}, '') AS {name(c.name)}" for place, c in enumerate(columns)]
    query = _query(cells, MALFORMED)
    if given.header_lines > 1:
        # Spark skips one header line at most, and every blank line. So the others are counted.
        statements.append(_view(_LINES, "", "TEXT", {"path": path} | row_end))
        numbered = f"SELECT *, {_NUMBERED} AS line FROM (SELECT *, {_PLACED} FROM {_LINES})"
        is_header = f"line <= {given.header_lines} AND value RLIKE '[^\\\\x00\\\\r]'"
        count = f"SELECT count(DISTINCT line) FROM ({numbered}) WHERE {is_header}"
        kept = lines([*(name(c.name) for c in columns), MALFORMED, f"{ROW} - _hw_skip AS {ROW}"])
        query = (
            f"SELECT{kept}FROM ({query})\n"
            f"CROSS JOIN ({count}) AS header (_hw_skip)\nWHERE {ROW} > _hw_skip"
        )
    return RawFile(statements, query)


def _java_name(charset: str) -> str:
    named = re.sub(r"^cp(125\d)$", r"windows-\1", charset).replace("iso8859", "iso-8859")
    return {"ascii": "us-ascii", "utf-16-le": "utf-16le", "utf-16-be": "utf-16be"}.get(named, named)


def _serde_options(given: DatasetSettings) -> dict[str, str]:
    """From JSON, or from Hive's 'name' = 'value'."""
    found = {}
    for hive_name, option in _SERDE_OPTIONS.items():
        pattern = rf"""{hive_name}['"]?\s*[:=]\s*(['"])((?:\\.|.)+?)\1"""
        if value := re.search(pattern, given.serde_properties[:2_000]):
            found[option] = {r"\t": "\t"}.get(value[2], value[2][-1])
    return found
