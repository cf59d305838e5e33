"""A big load builds its state while it writes. That state is the database's, or is never seen."""

import subprocess
import sys

# It needs a process of its own, since a test's transaction would keep the load from committing.
_LOADER = """
import sys, uuid
from headwater.startup import start
start()
from django.conf import settings
from catalog.read.reader import CatalogReader
from catalog.snapshot import early_state
from catalog.snapshot.array_files import _flatten
from catalog.snapshot.loader import load_snapshot
from catalog.write.commit import CommitOptions, commit
from tests.catalog.test_edited_states import built_from_the_database, edit
from tests.support.estate import Estate

early_state.LEAST_NEW_ENTITIES = 0
key = uuid.uuid4()

def load(source, width, progress=lambda stage, done: None, **options):
    flows = [f"a.x{n} > job.p{n} > {source}.y{n}" for n in range(width)]
    return commit(Estate(*flows).build(), CommitOptions(source, "a test", **options), progress)

def files(pattern):
    return len(list(settings.CACHE_FOLDER.glob(pattern)))

def arrays(snapshot):
    return {name: (array.dtype, array.tolist()) for name, array in _flatten(snapshot.state)}

def fail(stage, done):
    if stage == "Writing":
        raise KeyError

load("b", 3)
load("b", 2)
edit(CatalogReader.unrestricted().resolve("a.x0"), "description", "kept")
if sys.argv[1] == "after a failure":
    try:
        load("lost", 30, fail, key=key)
    except KeyError:
        print("failed, leaving", files(f"*{key}*") + files("*.draft"))
load("c", 20, key=key)
print("built early", files(f"*{key}*"))
snapshot = load_snapshot()
assert arrays(snapshot) == arrays(built_from_the_database(snapshot))
"""


def load(installation, when):
    command = [sys.executable, "-c", _LOADER, when]
    return subprocess.check_output(command, env=installation.environment, text=True).splitlines()


def test_it_equals_the_state_that_the_database_gives(installation):
    assert load(installation, "at once") == ["built early 1"]


def test_a_failed_load_leaves_nothing_for_its_next_try_to_find(embedded):
    assert load(embedded, "after a failure") == ["failed, leaving 0", "built early 1"]
