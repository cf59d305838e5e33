import argparse
import tempfile
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.closure import closure
from benchmarks.events import events
from benchmarks.explorer import pages, selective_search
from benchmarks.grants import grants
from benchmarks.history import history
from benchmarks.importing import importing
from benchmarks.measure import HEADER
from benchmarks.sql import sql
from benchmarks.tags import tags
from benchmarks.wide_table import wide_table

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        importing,
        closure,
        pages,
        selective_search,
        wide_table,
        tags,
        history,
        grants,
        events,
        sql,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Prints the table of docs/performance.md.")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; default: all")
    parser.add_argument("--generator", type=Path, default="../shared/tools/make_estate.py")
    parser.add_argument("--folder", type=Path, help="keep the estates here, for the next run")
    options = parser.parse_args()
    if not options.generator.exists():
        parser.error(f"The estate generator is not at {options.generator}. Pass --generator.")
    with (
        tempfile.TemporaryDirectory() as scratch,
        Bench(options.folder or Path(scratch), options.generator) as bench,
    ):
        print(HEADER)
        for name in options.names or BENCHMARKS:
            for result in BENCHMARKS[name](bench):
                print(result, flush=True)


main()
