import json
import time
from collections.abc import Iterator
from pathlib import Path

from sqllineage.runner import LineageRunner

from benchmarks.bench import Bench
from benchmarks.measure import Result, at_most, median_seconds
from lineage.formats.base import ReadContext, SqlOptions
from lineage.formats.files import files_at
from lineage.formats.sql import SQL


def _write_estate(bench: Bench, copies: int) -> Path:
    """The Zendesk project's tables and models as files, each copy in schemas of its own."""
    project = bench.sample("dbt/fivetran_zendesk")
    folder = bench.scratch()
    nodes, tables = (
        json.loads((project / f"{n}.json").read_text())["nodes"] for n in ("manifest", "catalog")
    )
    for key in tables:
        node = nodes[key]
        columns = ", ".join(f'"{c["name"]}" {c["type"]}' for c in tables[key]["columns"].values())
        body = f"AS {node['compiled_code']}" if key.startswith("model") else f"({columns})"
        for copy in range(copies):
            text = f"CREATE TABLE {node['relation_name']} {body}\n;"
            (folder / f"{copy}_{node['alias']}.sql").write_text(
                text.replace('"postgres".', f"db{copy}.")
            )
    return folder


def _read(folder: Path) -> None:
    assert len(SQL.read(files_at([folder]), ReadContext(sql=SqlOptions("postgres"))).edges) > 1000


def sql(bench: Bench) -> Iterator[Result]:
    one = _write_estate(bench, 1)
    ten = _write_estate(bench, 10)
    ours, tenfold = median_seconds(lambda: _read(one), lambda: _read(ten), repeats=3)
    files = sorted(one.iterdir())
    start = time.perf_counter()
    for file in files:
        LineageRunner(file.read_text(), dialect="postgres").get_column_lineage()
    yield at_most(
        0.2, f"Reading {len(files)} files of SQL", ours, time.perf_counter() - start, "sqllineage"
    )
    yield at_most(12, "Reading ten times the files", tenfold, ours, "those files")
