import json
import random
from collections.abc import Iterator
from functools import partial
from urllib.parse import quote

from benchmarks.bench import Bench, hub_column, path_of
from benchmarks.measure import Result, at_most, median_seconds
from benchmarks.processes import Server, run

_GRANTS = 200
_SCHEMAS = 50


def grants(bench: Bench) -> Iterator[Result]:
    """Half of all schemas, the hub, and tables picked at random."""
    home = bench.copy_of_home("M")
    plain = bench.plain_tables("M")
    admin = bench.serve(home)
    rng = random.Random(1)
    hub = hub_column(plain)
    admin.send("POST", "/api/v1/users", {"username": "reader"})
    granted = [hub]
    for kind, count in (("Schema", _SCHEMAS), ("Table", _GRANTS - _SCHEMAS - 1)):
        granted += rng.sample(
            [id_ for (id_,) in plain.execute("SELECT id FROM node WHERE type = ?", [kind])], count
        )
    for node in granted:
        admin.send("POST", "/api/v1/grants", {"holder": "reader", "path": path_of(plain, node)})
    reader = Server(
        run(
            "-m", "headwater", "user", "link", "reader", "--url", admin.url, home=home
        ).output.strip()
    )
    impact = f"/api/v1/impact?entity={quote(path_of(plain, hub))}"
    answer = json.loads(reader.get(impact))
    assert 0 < answer["hidden"] == admin.total(impact) - answer["total"]
    for title, url in {
        "The hub's impact, by the API": impact,
        "The hub's impact page": f"/impact?entity={admin.id_of(path_of(plain, hub))}",
        "Search for `customer`, by the API": "/api/v1/search?q=customer",
        "The page for `customer email`": "/search?q=customer+email",
    }.items():
        restricted, whole = median_seconds(
            partial(reader.get, url), partial(admin.get, url), repeats=31
        )
        yield at_most(1.5, f"{title}, with {_GRANTS} grants", restricted, whole, "an admin")
