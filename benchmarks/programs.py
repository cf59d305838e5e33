"""Atlas's and DataWorks' clients, and spreadsheets."""

import csv
import json
from collections.abc import Callable, Iterator
from itertools import count
from types import SimpleNamespace
from typing import Any

import requests

from benchmarks.bench import Bench
from benchmarks.measure import Result, at_most, median_seconds
from benchmarks.processes import Server
from tests.support.dataworks import dataworks, link

_ROWS = 100_000
_COLUMNS = 19


def _writers(server: Server) -> dict[str, Callable[[], object]]:
    given = server.credentials()
    numbers = count()
    atlas = requests.Session()
    atlas.auth = ("local-admin", given["token"])
    atlas.trust_env = False
    call = dataworks(SimpleNamespace(url=server.url, **given))

    def add_entity() -> None:
        name = f"table_{next(numbers)}"
        entity: Any = {"typeName": "DataSet", "attributes": {"name": name, "qualifiedName": name}}
        answer = atlas.post(f"{server.url}/api/atlas/v2/entity", json={"entity": entity})
        assert "CREATE" in answer.json()["mutatedEntities"]

    return {
        "An entity from an Atlas client": add_entity,
        "An edge from the DataWorks SDK": lambda: link(
            call, "custom-api:a", f"custom-api:{next(numbers)}"
        ),
    }


def single_writes(bench: Bench) -> Iterator[Result]:
    full, empty = (_writers(bench.serve(h)) for h in (bench.copy_of_home("M"), bench.empty_home()))
    for work in full:
        at_size_m, at_first = median_seconds(full[work], empty[work], repeats=31)
        yield at_most(2, work, at_size_m, at_first, "an empty catalog")


def long_list(bench: Bench) -> Iterator[Result]:
    """The same tables and columns both ways, each into size M."""
    paths: list[list[object]] = [["path", "type"]]
    nodes: list[list[object]] = [["resource", "R", "Listed", "Oracle", "", ""]]
    for table in range(_ROWS // (_COLUMNS + 1)):
        paths.append([f"/Listed/t{table}", "Table"])
        nodes.append(["node", table, "", f"t{table}", "Table", "R"])
        for column in range(_COLUMNS):
            paths.append([f"/Listed/t{table}/c{column}", "Column"])
            nodes.append(["node", f"{table}.{column}", table, f"c{column}", "Column", "R"])
    seconds = []
    for rows in (paths, nodes):
        with (path := bench.scratch() / "rows.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)
        done = bench.import_into(bench.copy_of_home("M"), path)
        assert json.loads(done.output)["entities"]["added"] == _ROWS
        seconds.append(done.seconds)
    yield at_most(2, f"A list of {_ROWS:,} rows", seconds[0], seconds[1], "a bundle")
