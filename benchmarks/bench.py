"""What the benchmarks share: generated estates, homes that hold them, and real servers."""

import gc
import http.client
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

import networkx as nx

TABLES = {"S": 2_000, "M": 20_000}


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    output: str


def run(*command: object, home: Path | None = None) -> Run:
    start = time.perf_counter()
    with _start(*command, home=home) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(time.perf_counter() - start, peak, output)


def _start(*command: object, home: Path | None) -> subprocess.Popen[str]:
    environment = os.environ | {"HEADWATER_HOME": str(home), "DATABASE_URL": "", "REDIS_URL": ""}
    arguments = [sys.executable, *map(str, command)]
    return subprocess.Popen(arguments, env=environment, stdout=subprocess.PIPE, text=True)


class Server:
    """A signed-in connection to a running Headwater."""

    def __init__(self, link: str) -> None:
        parts = urlsplit(link)
        self.url = f"http://{parts.netloc}"
        self._connection = http.client.HTTPConnection(parts.netloc)
        self._connection.request("GET", parts.path)
        response = self._connection.getresponse()
        response.read()
        self.cookies = [
            cookie.split(";")[0] for cookie in response.headers.get_all("Set-Cookie", [])
        ]

    def get(self, path: str) -> bytes:
        return self.send("GET", path)

    def send(self, method: str, path: str, value: object = None) -> bytes:
        csrf = dict(cookie.split("=") for cookie in self.cookies)["csrftoken"]
        headers = {
            "Cookie": "; ".join(self.cookies),
            "X-CSRFToken": csrf,
            "Content-Type": "application/json",
        }
        self._connection.request(method, path, json.dumps(value) if value else None, headers)
        response = self._connection.getresponse()
        body = response.read()
        if response.status >= 300:
            raise SystemExit(f"{path} answered {response.status}.")
        return body

    def credentials(self) -> dict[str, str]:
        user = json.loads(self.get("/api/v1/users"))["results"][0]["username"]
        return dict(json.loads(self.send("POST", "/api/v1/tokens", {"user": user})))

    def id_of(self, path: str) -> int:
        found = json.loads(self.get(f"/api/v1/entities?name={quote(path)}"))
        return int(found["results"][0]["id"])

    def total(self, path: str) -> int:
        return int(json.loads(self.get(path))["total"])


class Bench(ExitStack):
    def __init__(self, folder: Path, generator: Path) -> None:
        super().__init__()
        self.folder, self._generator = folder, generator

    def bundle(self, size: str) -> Path:
        path = self.folder / size
        if not path.exists():
            run(self._generator, path, "--tables", TABLES[size])
        return path

    def import_into(self, home: Path, bundle: Path) -> Run:
        return run("-m", "headwater", "import", bundle, "--json", home=home)

    def home(self, size: str) -> Path:
        path = self.folder / f"home-{size}"
        if not path.exists():
            self.import_into(path, self.bundle(size))
        return path

    def plain_tables(self, size: str) -> sqlite3.Connection:
        """The estate as the import's floor leaves it, for baselines and to pick entities."""
        path = self.folder / f"plain-{size}.sqlite3"
        if not path.exists():
            run("-m", "benchmarks.floor", self.bundle(size), path)
        return self.enter_context(closing(sqlite3.connect(path)))

    def networkx_graph(self) -> "nx.DiGraph[int]":
        graph: nx.DiGraph[int] = nx.DiGraph()
        flows = "SELECT source, target FROM edge WHERE type != 'MAPS_TO'"
        graph.add_edges_from(self.plain_tables("M").execute(flows))
        gc.collect()
        gc.freeze()  # or the collector would walk the whole graph during networkx's search
        return graph

    def scratch(self) -> Path:
        return Path(self.enter_context(tempfile.TemporaryDirectory(dir=self.folder)))

    def copy_of_home(self, size: str) -> Path:
        return Path(shutil.copytree(self.home(size), self.scratch() / "home"))

    def sample(self, name: str) -> Path:
        return self._generator.parents[1] / "samples" / name

    def serve(self, home: Path, *options: str, worker: bool = False) -> Server:
        options += () if worker else ("--no-worker",)
        return Server(self.listen("-m", "headwater", "serve", "--port=0", *options, home=home))

    def listen(self, *command: object, home: Path | None = None) -> str:
        """Starts a server, and gives the address that it prints."""
        process = self.enter_context(_start(*command, home=home))
        self.callback(process.terminate)
        assert process.stdout
        return next(line for line in process.stdout if line.startswith("http")).strip()


def path_of(plain: sqlite3.Connection, node: int) -> str:
    names = []
    while node:
        query = "SELECT parent, name, resource FROM node WHERE id = ?"
        node, name, provider = plain.execute(query, [node]).fetchone()
        names.append(name)
    return "/".join(["", provider, *reversed(names)])


def hub_column(plain: sqlite3.Connection) -> int:
    """The generator favours early tables and columns, so the very first is the biggest hub."""
    return int(plain.execute("SELECT min(id) FROM node WHERE type = 'Column'").fetchone()[0])
