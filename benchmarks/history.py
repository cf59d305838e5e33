import csv
import json
import random
import shutil
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from benchmarks.bench import Bench, hub_column, path_of, run
from benchmarks.measure import Result, at_most, median_seconds

_ROUNDS, _REVISIONS, _EDGES_PER_REVISION = 3, 100, 2_000


def _with_one_percent_changed(bundle: Path, copy: Path) -> Path:
    """Every hundredth column or port is renamed, which also replaces its edges."""
    shutil.copytree(bundle, copy, dirs_exist_ok=True)
    with (
        (bundle / "node.csv").open(newline="") as old,
        (copy / "node.csv").open("w", newline="") as new,
    ):
        writer = csv.writer(new)
        for number, row in enumerate(csv.reader(old, escapechar="\\")):
            row[2] += "_v2" * (number % 100 == 99 and row[3].startswith("Column"))
            writer.writerow(row)
    return copy


def _database_bytes(home: Path) -> int:
    return sum(file.stat().st_size for file in home.glob("catalog.sqlite3*"))


def history(bench: Bench) -> Iterator[Result]:
    bundle, home, folder = bench.bundle("M"), bench.folder / "home-changed", bench.folder
    changed = _with_one_percent_changed(bundle, folder / "changed" / "M")
    floors, imports, firsts, exports = [], [], [], []
    for _ in range(_ROUNDS):
        (folder / "floor.sqlite3").unlink(missing_ok=True)
        shutil.rmtree(home, ignore_errors=True)
        floors.append(run("-m", "benchmarks.floor", bundle, folder / "floor.sqlite3"))
        firsts.append(bench.import_into(home, bundle))
        exports.append(
            run("-m", "headwater", "export", folder / "export.zip", "--overwrite", home=home)
        )
        size = _database_bytes(home)
        imports.append(bench.import_into(home, changed))
        assert json.loads(imports[-1].output)["entities"]["added"] > 9_400
    floor, again, first, export = (
        statistics.median(r.seconds for r in runs) for runs in (floors, imports, firsts, exports)
    )
    growth, peak = _database_bytes(home) / size - 1, max(done.peak_bytes for done in exports)
    yield at_most(1.25, "The bundle again, 1% changed", again, floor, "the floor")
    yield Result(
        "The database grows by",
        f"{growth:.1%}",
        f"{size / 1e6:.0f} MB",
        "",
        "at most 5%",
        growth <= 0.05,
    )
    yield at_most(1, "Export as a zip", export, first, "the import")
    yield Result("Its peak memory", f"{peak / 1e9:.2f} GB", "", "", "at most 1 GB", peak <= 1e9)

    shutil.rmtree(home)
    shutil.copytree(bench.home("M"), home)
    run("-m", "benchmarks.history", _REVISIONS, home=home)
    plain, servers = bench.plain_tables("M"), (bench.serve(home), bench.serve(bench.home("M")))
    route = f"/api/v1/impact?entity={quote(path_of(plain, hub_column(plain)))}"
    assert servers[0].total(route) == servers[1].total(route)
    assert servers[0].total("/api/v1/revisions") == _REVISIONS + 1
    later, at_first = median_seconds(
        lambda: servers[0].get(route), lambda: servers[1].get(route), repeats=61
    )
    yield at_most(
        1.1, f"The hub's impact after {_REVISIONS} revisions", later, at_first, "after one"
    )


def make_revisions(count: int) -> None:
    """Each replaces a source's edges. The last leaves none, so that the answer is as at first."""
    from headwater.startup import start

    start()
    from catalog.access.gate import full_view
    from catalog.batch.builder import BatchBuilder
    from catalog.entities.describe import describe
    from catalog.history.commit import Intent, commit
    from catalog.vocabulary import Role

    view, rng = full_view(), random.Random(1)
    columns = describe(view, rng.sample((view.state.role == Role.FIELD).nonzero()[0].tolist(), 500))
    for left in reversed(range(count)):
        builder = BatchBuilder()
        rows = [builder.refer(column.chain) for column in columns]
        for _ in range(_EDGES_PER_REVISION if left else 0):
            builder.edge(rng.choice(rows), rng.choice(rows))
        commit(builder.build(), Intent("churn", "the benchmark", allow_mass_removal=True))


if __name__ == "__main__":
    make_revisions(int(sys.argv[1]))
