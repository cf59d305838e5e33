import json
import shutil
import statistics
from collections.abc import Iterator

from benchmarks.bench import Bench, run
from benchmarks.measure import Result, at_most

_ROUNDS = 3
_MOST_BYTES = 1.2e9


def importing(bench: Bench) -> Iterator[Result]:
    bundle, home, plain = (
        bench.bundle("M"),
        bench.folder / "home-M",
        bench.folder / "plain-M.sqlite3",
    )
    floors, firsts, repeats = [], [], []
    for _ in range(_ROUNDS):
        plain.unlink(missing_ok=True)
        shutil.rmtree(home, ignore_errors=True)
        floors.append(run("-m", "benchmarks.floor", bundle, plain))
        firsts.append(bench.import_into(home, bundle))
        repeats.append(bench.import_into(home, bundle))
        assert [json.loads(done[-1].output)["revision"] for done in (firsts, repeats)] == [1, None]
    floor, first, again = (
        statistics.median(r.seconds for r in runs) for runs in (floors, firsts, repeats)
    )
    peak = max(done.peak_bytes for done in firsts)
    yield at_most(2.5, "First import", first, floor, "the floor")
    yield Result(
        "Its peak memory", f"{peak / 1e9:.2f} GB", "", "", "at most 1.2 GB", peak <= _MOST_BYTES
    )
    yield at_most(1.25, "The same bundle again", again, floor, "the floor")
