import csv
import os
import random
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.bench import Bench
from benchmarks.measure import Result, at_most, median_seconds

_COLUMNS = 3_600
_READERS = 300
_COLUMNS_READ = 40


def _write_bundle(folder: Path) -> None:
    """Each reader is a script that copies some columns, and filters them all by the first."""
    rng = random.Random(1)
    nodes = [("wide", "", "wide", "Table")]
    nodes += [(f"c{n}", "wide", f"measure_{n}", "Column") for n in range(_COLUMNS)]
    edges = []
    for reader in range(_READERS):
        script = f"load_{reader}.sql"
        table = f"reader_{reader}"
        nodes += [(script, "", script, "Script"), (table, "", table, "Table")]
        for n in rng.sample(range(_COLUMNS), _COLUMNS_READ):
            port = f"{script}/{n}"
            column = f"{table}/{n}"
            nodes += [
                (port, script, f"measure_{n}", "ColumnFlow"),
                (column, table, f"measure_{n}", "Column"),
            ]
            edges += [(f"c{n}", port, "DIRECT"), ("c0", port, "FILTER"), (port, column, "DIRECT")]
    sheets = {
        "resource": [("R", "Wide", "Oracle", "", "")],
        "node": [(*node, "R") for node in nodes],
        "edge": [(str(number), *edge, "R") for number, edge in enumerate(edges)],
    }
    folder.mkdir(exist_ok=True)
    for kind, rows in sheets.items():
        with (folder / f"{kind}.csv").open("w", newline="") as file:
            csv.writer(file).writerows(rows)


def wide_table(bench: Bench) -> Iterator[Result]:
    _write_bundle(bundle := bench.scratch() / "wide")
    bench.import_into(home := bench.empty_home(), bundle)
    server = bench.serve(home, "--demo")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"),
            args=["--disable-background-networking", "--disable-component-update", "--disable-gpu"],
        )
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        for name, _, value in (cookie.partition("=") for cookie in server.cookies):
            page.context.add_cookies([{"name": name, "value": value, "url": server.url}])

        def open_graph(entity: int) -> None:
            page.goto(f"{server.url}/entities/{entity}/lineage", wait_until="commit")
            page.wait_for_function("() => document.querySelector('.g-line')", polling=5)

        graphs = (
            partial(open_graph, server.id_of(name)) for name in ("/Wide/wide", "dim_customer")
        )
        wide, demo = median_seconds(*graphs, repeats=7)
    work = f"Opening the graph of {_COLUMNS:,} columns with {_READERS} readers"
    yield at_most(2, work, wide, demo, "the demo's")
