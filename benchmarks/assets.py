import sys
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial

from benchmarks.bench import Bench
from benchmarks.measure import Result, at_most, median_seconds
from benchmarks.processes import run

_ASSETS = (100_000, 100)


def assets(bench: Bench) -> Iterator[Result]:
    servers = []
    for count in _ASSETS:
        run("-m", "benchmarks.assets", count, home=(home := bench.empty_home()))
        servers.append(bench.serve(home))
    dataset = servers[0].id_of("/Carriers/parcels")
    for title, tab in (("A dataset's page", ""), ("Its deliveries", "/deliveries")):
        many, few = median_seconds(*(partial(s.get, f"/entities/{dataset}{tab}") for s in servers))
        yield at_most(2, f"{title}, with 100,000 assets", many, few, "with 100")


def deliver(how_many: int) -> None:
    """Ten files a day, in one statement: registering them is not what is measured."""
    from headwater.startup import start

    start()
    from catalog.models import Asset, Intake
    from catalog.write.editor import Editor
    from lineage.demo.lake import fill_lake

    fill_lake(Editor("the benchmark"))
    entity = Intake.objects.get().entity_id
    first = date(1990, 1, 1)
    Asset.objects.bulk_create(
        Asset(entity_id=entity, name=f"{n}.csv", date=first + timedelta(n // 10), byte_size=n)
        for n in range(how_many - Asset.objects.count())
    )
    Intake.objects.update(assets=how_many)


if __name__ == "__main__":
    deliver(int(sys.argv[1]))
