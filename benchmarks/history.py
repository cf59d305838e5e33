import random
import sys
from collections.abc import Iterator
from urllib.parse import quote

from benchmarks.bench import Bench, hub_column, path_of
from benchmarks.measure import Result, at_most, median_seconds
from benchmarks.processes import run

_REVISIONS = 100
_EDGES_PER_REVISION = 2_000


def history(bench: Bench) -> Iterator[Result]:
    home = bench.copy_of_home("M")
    run("-m", "benchmarks.history", _REVISIONS, home=home)
    plain = bench.plain_tables("M")
    servers = (bench.serve(home), bench.serve(bench.home("M")))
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
    from catalog.batch.builder import BatchBuilder
    from catalog.read.reader import CatalogReader
    from catalog.vocabulary import Role
    from catalog.write.commit import CommitOptions, commit

    reader = CatalogReader.unrestricted()
    rng = random.Random(1)
    columns = reader.describe(
        rng.sample((reader.state.role == Role.FIELD).nonzero()[0].tolist(), 500)
    )
    for left in reversed(range(count)):
        builder = BatchBuilder()
        rows = [builder.refer(column.chain) for column in columns]
        for _ in range(_EDGES_PER_REVISION if left else 0):
            builder.edge(rng.choice(rows), rng.choice(rows))
        commit(builder.build(), CommitOptions("churn", "the benchmark", allow_mass_removal=True))


if __name__ == "__main__":
    make_revisions(int(sys.argv[1]))
