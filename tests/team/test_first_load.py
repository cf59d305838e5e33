"""A first big load on PostgreSQL sets indexes aside. No reader waits, and none is ever lost."""

import subprocess
import sys

import psycopg
import pytest

from tests.support.installation import Installation, migrated

# Commits a batch for each line of its input, and stops at the first rows written until the next.
_LOADER = """
import os, sys
from headwater.startup import start, wait_for_other_threads
start()
from catalog.database import indexes
from catalog.write.commit import CommitOptions, commit
from tests.support.estate import Estate

def pause(stage, done):
    if stage == "Writing" and not pauses:
        pauses.append(stage)
        print("paused", flush=True)
        if (how := input()) == "fail":
            raise KeyError
        if how == "exit after the commit":
            indexes._finish = lambda: os._exit(1)

for line in sys.stdin:
    name, indexes.LEAST_NEW_ROWS = line.split()[0], int(line.split()[1])
    pauses = []
    try:
        commit(Estate(f"{name}.x > {name}.y").build(), CommitOptions(name, "a test"), pause)
    except KeyError:
        pass
    wait_for_other_threads()
    print("ended", flush=True)
"""
_SCHEMA = """
    SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
    UNION SELECT tablename FROM pg_tables WHERE schemaname = 'public'
    UNION SELECT conname || ' ' || pg_get_constraintdef(oid) FROM pg_constraint
"""


class Loader:
    def __init__(self, installation):
        self.process = installation.start(stdin=subprocess.PIPE)

    def begin(self, name, *, is_big=True):
        assert self._say(f"{name} {0 if is_big else 1000}") == "paused"

    def end(self, how="commit"):
        assert self._say(how) == "ended"

    def exit_after_the_commit(self):
        assert (self._say("exit after the commit"), self.process.wait()) == ("", 1)

    def _say(self, line):
        print(line, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip()


@pytest.fixture
def home(tmp_path, postgresql):
    with Installation(tmp_path / "home", command=(sys.executable, "-c", _LOADER)) as installation:
        installation.postgresql = postgresql
        installation.become(migrated)
        yield installation


def test_indexes_come_back_however_a_load_ends(home):
    with psycopg.connect(home.environment["DATABASE_URL"], autocommit=True) as reader:
        reader.execute("SET lock_timeout = '10s'")

        def schema():
            return {line for (line,) in reader.execute(_SCHEMA)}

        def edge_count():
            return reader.execute("SELECT count(*) FROM catalog_edge").fetchone()[0]

        whole = schema()
        primary_key = "catalog_edge_pkey PRIMARY KEY (id)"
        loader = Loader(home)

        loader.begin("first")
        assert primary_key in whole - schema()
        assert edge_count() == 0
        loader.end()
        assert (schema(), edge_count()) == (whole, 1)

        loader.begin("failed")
        assert edge_count() == 1
        loader.end("fail")
        assert (schema(), edge_count()) == (whole, 1)

        with reader.transaction():  # a long reader, such as a backup, is there first
            edge_count()
            loader.begin("beside")
            assert schema() == whole
            loader.end()

        loader.begin("overtaken")
        with reader.transaction():  # or comes meanwhile
            edge_count()
            loader.end()
            assert primary_key not in schema()
            assert {line for line in whole if line.startswith("CREATE")} <= schema()
        loader.begin("small", is_big=False)
        loader.end()
        assert (schema(), edge_count()) == (whole, 4)

        loader.begin("killed")
        loader.process.kill()
        assert primary_key not in schema()
        loader = Loader(home)
        loader.begin("next", is_big=False)
        loader.end()
        assert (schema(), edge_count()) == (whole, 5)

        loader.begin("abandoned")
        loader.process.kill()
        assert primary_key not in schema()
        Installation(home.home, {"DATABASE_URL": home.environment["DATABASE_URL"]}).run("migrate")
        assert (schema(), edge_count()) == (whole, 5)

        loader = Loader(home)
        loader.begin("unfinished")
        loader.exit_after_the_commit()
        missing = {line.split(" ON ")[0] for line in whole - schema() if line.startswith("CREATE")}
        assert missing == {
            "CREATE INDEX catalog_trigrams",
            "CREATE UNIQUE INDEX catalog_claim_pkey",
            "CREATE UNIQUE INDEX catalog_edge_pkey",
        }
        loader = Loader(home)
        loader.begin("last", is_big=False)
        loader.end()
        assert (schema(), edge_count()) == (whole, 7)
