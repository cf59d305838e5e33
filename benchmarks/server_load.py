"""Starting, resting, and five minutes under load."""

import random
import shutil
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle
from pathlib import Path

import requests

from benchmarks.bench import Bench
from benchmarks.events import as_new_runs, sample_events, seconds_to_send
from benchmarks.imports import with_one_percent_changed
from benchmarks.measure import Result, at_most, duration, gigabytes, within

_READERS = 20
_MINUTES = 5
_ASKED = (
    "/entities/{id}",
    "/graph/{id}",
    "/impact?entity={id}",
    "/api/v1/impact?entity={name}&direction=upstream",
    "/search?q={name}",
    "/search?q=customer+email",
)


def starting(bench: Bench) -> Iterator[Result]:
    start = time.perf_counter()
    bench.listen("-m", "benchmarks.bare_view", bench.new_database())
    bare = time.perf_counter() - start
    for title, home, options in (
        ("a new home and the demo", bench.empty_home(), ["--demo"]),
        ("size M", bench.copy_of_home("M"), []),
    ):
        start = time.perf_counter()
        (server := bench.serve(home, *options, worker=True)).get("/")
        taken = time.perf_counter() - start
        theirs = f"bare Django: {duration(bare)}"
        yield Result(
            f"Start to first page, {title}",
            duration(taken),
            theirs,
            f"{taken / bare:.1f}",
            "",
            True,
        )
        time.sleep(10)
        yield Result("Server and worker at rest", gigabytes(server.memory()), "", "", "", True)


def load(bench: Bench) -> Iterator[Result]:
    """Readers never pause. An import follows the last at once, and events come every second."""
    server = bench.serve(bench.copy_of_home("M"), worker=True)
    token = server.credentials()["token"]
    stop = threading.Event()
    names = bench.plain_tables("M").execute("SELECT name FROM node WHERE type = 'Table'").fetchall()
    tables = [(server.id_of(name), name) for (name,) in random.Random(1).sample(names, 200)]
    zips = [
        Path(shutil.make_archive(str(bench.scratch() / "M"), "zip", bundle))
        for bundle in (with_one_percent_changed(bench), bench.bundle("M"))
    ]
    samples = list(sample_events(bench.sample("openlineage")))
    uploads = cycle(zips)
    rounds = count()

    def client() -> requests.Session:
        session = requests.Session()
        session.trust_env = False
        session.headers.update(
            {"Cookie": "; ".join(server.cookies), "Authorization": f"Bearer {token}"}
        )
        return session

    def reader(seed: int) -> Callable[[], bool]:
        session = client()
        rng = random.Random(seed)

        def read() -> bool:
            id_, name = rng.choice(tables)
            url = server.url + rng.choice(_ASKED).format(id=id_, name=name)
            return session.get(url, allow_redirects=False).status_code == 200

        return read

    def upload() -> bool:
        session = client()
        files = {"file": ("M.zip", next(uploads).read_bytes())}
        job = session.post(f"{server.url}/api/v1/imports", files=files).json()
        while job["state"] in ("queued", "running"):
            time.sleep(1)
            job = session.get(job["url"]).json()
        return bool(job["state"] == "done" and job["revision"])

    def report() -> bool:
        number = next(rounds)
        seconds_to_send(server.url, token, as_new_runs(samples, range(number, number + 1))[:5], 1)
        time.sleep(1)
        return True

    def repeat(work: Callable[[], bool]) -> list[tuple[bool, float]]:
        outcomes = []
        while not stop.is_set():
            start = time.perf_counter()
            outcomes.append((work(), time.perf_counter() - start))
        return outcomes

    works = [upload, report, *map(reader, range(_READERS))]
    memory = []
    with ThreadPoolExecutor(len(works)) as pool:
        running = [pool.submit(repeat, work) for work in works]
        for _ in range(_MINUTES * 60):
            time.sleep(1)
            memory.append(server.memory())
        stop.set()
    imports, reports, *readers = (future.result() for future in running)
    reads = [outcome for outcomes in readers for outcome in outcomes]
    server.wait_until_idle()
    work = f"Errors in {len(reads):,} reads, {len(imports)} imports and {5 * len(reports):,} events"
    yield within(work, sum(not ok for ok, _ in [*reads, *imports]), 0, "{:g}".format)
    waits = statistics.quantiles([seconds for _, seconds in reads], n=20)
    shown = f"{duration(waits[9])}, {duration(waits[18])}"
    yield Result("A read meanwhile: median, 95th percentile", shown, "", "", "", True)
    late = max(memory[-120:])
    early = max(memory[60:180])
    yield at_most(
        1.15, "Peak memory in the last two minutes", late, early, "the two before", gigabytes
    )
