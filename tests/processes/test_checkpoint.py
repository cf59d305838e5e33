"""After a big load on SQLite, a thread copies the log into the database."""

import sqlite3
import subprocess
import sys
from contextlib import closing

# It ends without closing its connection, since closing would make a checkpoint too.
_LOADER = """
import os, sys
from headwater.startup import start, wait_for_other_threads
start()
from catalog.database import checkpoints
from catalog.database.router import catalog_connection
from catalog.write.commit import CommitOptions, commit
from tests.support.estate import Estate

checkpoints.LEAST_NEW_ROWS = int(sys.argv[1])
commit(Estate(f"a.x > b{sys.argv[1]}.y").build(), CommitOptions(sys.argv[1], "a test"))
wait_for_other_threads()
print(*catalog_connection().cursor().execute("PRAGMA wal_autocheckpoint").fetchone(), flush=True)
os._exit(0)
"""


def test_the_log_is_copied_and_later_commits_make_checkpoints_as_usual(embedded):
    def load(least_new_rows):
        command = [sys.executable, "-c", _LOADER, str(least_new_rows)]
        return subprocess.check_output(command, env=embedded.environment, text=True).strip()

    def edges_without_the_log():
        address = f"{(embedded.home / 'catalog.sqlite3').as_uri()}?immutable=1"
        with closing(sqlite3.connect(address, uri=True)) as database:
            return database.execute("SELECT count(*) FROM catalog_edge").fetchone()[0]

    usual_pages = load(least_new_rows=1000)
    assert edges_without_the_log() == 0
    assert load(least_new_rows=0) == usual_pages != "0"
    assert edges_without_the_log() == 2
