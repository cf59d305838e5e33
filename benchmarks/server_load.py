"""Starting, resting, twenty readers, and five minutes under load.

LOAD_SECONDS=60 in the environment makes the load that short, and the readers' runs shorter too.
"""

import http.client
import json
import os
import random
import select
import shutil
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count, cycle
from pathlib import Path
from urllib.parse import quote, urlsplit

import requests

from benchmarks.bench import Bench
from benchmarks.events import as_new_runs, sample_events, seconds_to_send
from benchmarks.imports import with_one_percent_changed
from benchmarks.measure import Result, at_most, duration, gigabytes, within
from benchmarks.processes import ENVIRONMENT, Server, environment_of

_READERS = 20
_LOAD_SECONDS = int(os.environ.get("LOAD_SECONDS", 300))
_ROUNDS = 3
_SECONDS_TO_SETTLE = 15
_ASKED = (
    "/entities/{id}",
    "/graph/{id}",
    "/impact?entity={id}",
    "/api/v1/impact?entity={name}&direction=upstream",
    "/search?q={name}",
    "/search?q=customer+email",
)

Work = Callable[[], bool]  # whether it succeeded
Outcomes = list[tuple[bool, float]]  # that, and its seconds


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


def readers(bench: Bench) -> Iterator[Result]:
    """The server as it starts by default, against one process. They take turns."""
    home = bench.copy_of_home("M")
    servers = [bench.serve(home)]
    (home / ENVIRONMENT).write_text(
        json.dumps(environment_of(home) | {"HEADWATER_WEB_PROCESSES": "1"})
    )
    servers.append(bench.serve(home))
    crowds = [_readers_of(server, bench) for server in servers]
    for crowd in crowds:
        _warm_up(crowd)
    rounds = [[_reads_a_second(crowd) for crowd in crowds] for _ in range(_ROUNDS)]
    ours, alone = map(statistics.median, zip(*rounds, strict=True))
    yield Result(
        work=f"Reads a second, {_READERS} readers, {os.cpu_count()} cores",
        ours=f"{ours:.0f}",
        baseline=f"one process: {alone:.0f}",
        ratio=f"{ours / alone:.2f}",
        target="≥ 1.5",
        met=ours >= 1.5 * alone,
    )


def load(bench: Bench) -> Iterator[Result]:
    """Readers never pause. An import follows the last at once, and events come every second."""
    server = bench.serve(bench.copy_of_home("M"), worker=True)
    token = server.credentials()["token"]
    rest = _memory_at_rest(server)
    crowd = _readers_of(server, bench)
    writers = [_uploader(server, token, bench), _pipeline(server, token, bench)]

    memory = []

    def weigh() -> bool:
        memory.append(server.memory())
        time.sleep(0.25)
        return True

    with _repeating([weigh]):  # until the last import has ended too
        with _repeating([*writers, *crowd]) as outcomes:
            time.sleep(_LOAD_SECONDS)
        server.wait_until_idle()
    afterwards = _memory_at_rest(server)

    imports, reports, *by_reader = outcomes
    reads = [outcome for own in by_reader for outcome in own]
    work = f"Errors in {len(reads):,} reads, {len(imports)} imports and {5 * len(reports):,} events"
    yield within(work, sum(not ok for ok, _ in [*reads, *imports]), 0, "{:g}".format)
    waits = statistics.quantiles([seconds for _, seconds in reads], n=20)
    shown = f"{duration(waits[9])}, {duration(waits[18])}"
    yield Result("A read meanwhile: median, 95th percentile", shown, "", "", "", True)
    yield within(f"Peak memory (PSS) in {_LOAD_SECONDS} s of load", max(memory), 1.5e9, gigabytes)
    yield at_most(1.3, "Memory afterwards", afterwards, rest, "at rest before", gigabytes)


def _memory_at_rest(server: Server) -> int:
    """After a quiet while, and then one page."""
    time.sleep(_SECONDS_TO_SETTLE)
    server.get("/")
    return server.memory()


def _readers_of(server: Server, bench: Bench) -> list[Work]:
    """They share the cores with the server, so they use the cheapest client."""
    names = bench.plain_tables("M").execute("SELECT name FROM node WHERE type = 'Table'").fetchall()
    tables = [(server.id_of(name), name) for (name,) in random.Random(1).sample(names, 200)]
    headers = {"Cookie": "; ".join(server.cookies)}

    def reader(seed: int) -> Work:
        connection = http.client.HTTPConnection(urlsplit(server.url).netloc)
        rng = random.Random(seed)

        def read() -> bool:
            # A quiet process may have been replaced. Any real client looks for that too.
            if connection.sock and select.select([connection.sock], [], [], 0)[0]:
                connection.close()
            id_, name = rng.choice(tables)
            path = rng.choice(_ASKED).format(id=id_, name=quote(name))
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            response.read()
            return response.status == 200

        return read

    return [reader(seed) for seed in range(_READERS)]


def _warm_up(crowd: list[Work]) -> None:
    """Each reader asks five times, so that the processes have loaded the catalog."""
    with ThreadPoolExecutor(len(crowd)) as pool:
        assert all(pool.map(lambda read: all(read() for _ in range(5)), crowd))


def _reads_a_second(crowd: list[Work]) -> float:
    start = time.perf_counter()
    with _repeating(crowd) as outcomes:
        time.sleep(max(_LOAD_SECONDS / 20, 4))
    successes = [ok for own in outcomes for ok, _ in own]
    assert all(successes)
    return len(successes) / (time.perf_counter() - start)


def _uploader(server: Server, token: str, bench: Bench) -> Work:
    bundles = (with_one_percent_changed(bench), bench.bundle("M"))
    zips = cycle([shutil.make_archive(str(bench.scratch() / "M"), "zip", each) for each in bundles])
    session = requests.Session()
    session.trust_env = False
    session.headers["Authorization"] = f"Bearer {token}"

    def upload() -> bool:
        files = {"file": ("M.zip", Path(next(zips)).read_bytes())}
        job = session.post(f"{server.url}/api/v1/imports", files=files).json()
        while job["state"] in ("queued", "running"):
            time.sleep(1)
            job = session.get(job["url"]).json()
        return bool(job["state"] == "done" and job["revision"])

    return upload


def _pipeline(server: Server, token: str, bench: Bench) -> Work:
    samples = list(sample_events(bench.sample("openlineage")))
    rounds = count()

    def report() -> bool:
        number = next(rounds)
        seconds_to_send(server.url, token, as_new_runs(samples, range(number, number + 1))[:5], 1)
        time.sleep(1)
        return True

    return report


@contextmanager
def _repeating(works: list[Work]) -> Iterator[list[Outcomes]]:
    """Repeat each work in a thread during the block. Afterwards the list has their outcomes."""
    stop = threading.Event()

    def repeat(work: Work) -> Outcomes:
        own = []
        while not stop.is_set():
            start = time.perf_counter()
            own.append((work(), time.perf_counter() - start))
        return own

    outcomes: list[Outcomes] = []
    with ThreadPoolExecutor(len(works)) as pool:
        running = [pool.submit(repeat, work) for work in works]
        try:
            yield outcomes
        finally:
            stop.set()
    outcomes.extend(future.result() for future in running)
