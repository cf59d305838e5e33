"""Real PostgreSQL, MariaDB and Redis servers on this machine alone, in folders of their own."""

import getpass
import os
import resource
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support.needs import program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=60):
    """It asks ever less often, since asking a server takes time from what is waited for."""
    start = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - start
        assert waited < seconds, f"Still waiting after {seconds} s."
        time.sleep(min(0.05 + waited / 10, 0.2))
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def limiting(kind, most):
    """For `preexec_fn`: it limits the new process alone."""
    return lambda: resource.setrlimit(kind, (most, most))


class PostgreSQL:
    def __init__(self, folder, settings=""):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self.programs = Path(program("PostgreSQL", "pg_ctl", also_in=debian)).resolve().parent
        self.owner = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self.folder = folder
        self.port = free_port()
        self._settings = settings
        if self.owner:
            shutil.chown(folder, self.owner)

    def control(self, *arguments, **options):
        command = [self.programs / "pg_ctl", "--silent", "-D", f"{self.folder}/data", *arguments]
        subprocess.run(command, check=True, user=self.owner, cwd=self.folder, **options)

    def start(self, **options):
        listening = f"-p {self.port} -h 127.0.0.1 -k {self.folder} {self._settings}"
        self.control("start", "-l", f"{self.folder}/log", "-o", listening, **options)

    def stop(self):
        self.control("stop", "-m", "immediate")

    def url(self, database):
        return f"postgres://headwater@127.0.0.1:{self.port}/{database}"

    def new_database(self, template="/template1"):
        name = f"headwater_{uuid.uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template.rpartition('/')[2]}")
        return self.url(name)


@contextmanager
def postgresql(settings="-c fsync=off -c full_page_writes=off -c jit=off", wal_megabytes=1):
    with tempfile.TemporaryDirectory(prefix="headwater-pg-") as folder:
        server = PostgreSQL(folder, settings)
        options = f"-U headwater -A trust -E UTF8 --no-locale -N --wal-segsize={wal_megabytes}"
        server.control("init", "-o", options)
        server.start()
        try:
            yield server
        finally:
            server.stop()


_SMALL_AND_FAST_MARIADB = (
    "--innodb-buffer-pool-size=32M",
    "--innodb-log-file-size=16M",
    "--innodb-file-per-table=0",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-doublewrite=0",
    "--innodb-stats-persistent=0",
    "--debug-no-sync",
    "--table-open-cache=400",
    "--max-connections=10",
)


@contextmanager
def mariadb(*settings):
    """Yields the path of its socket. It asks for no password, and by default opens no port."""
    server = program("MariaDB", "mariadbd", also_in=["/usr/sbin"])
    installer = program("MariaDB", "mariadb-install-db")
    in_memory = "/dev/shm" if Path("/dev/shm").is_dir() else None
    with tempfile.TemporaryDirectory(prefix="headwater-maria-", dir=in_memory) as folder:
        options = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        # A server that starts deletes the temporary tables in its folder, whoever made them.
        options += [f"--tmpdir={folder}", *_SMALL_AND_FAST_MARIADB]
        as_root = "--auth-root-authentication-method=normal"
        subprocess.run([installer, *options, as_root], check=True, stdout=subprocess.DEVNULL)
        path = Path(folder, "socket")
        listening = [f"--socket={path}", "--skip-networking", f"--log-error={folder}/log"]
        with subprocess.Popen([server, *options, *listening, *settings]) as process:
            try:
                wait_until(lambda: process.poll() is not None or _accepts(path))
                assert process.poll() is None, Path(folder, "log").read_text()
                yield str(path)
            finally:
                process.kill()


def _accepts(path):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0


class Redis:
    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        command = [program("Redis", "redis-server"), "--port", str(self.port), "--save", ""]
        self._process = subprocess.Popen(
            [*command, "--bind", "127.0.0.1"], stdout=subprocess.DEVNULL
        )
        wait_until(lambda: is_listening(self.port))

    def stop(self):
        self._process.kill()
        self._process.wait()


@contextmanager
def redis():
    server = Redis()
    server.start()
    try:
        yield server
    finally:
        server.stop()
