"""What the first release stored of a job must read, and be digested, as it was then."""

from django.db import connection

from catalog.models import EventSubject, Observation
from catalog.read.reader import CatalogReader
from catalog.vocabulary import AUDITED
from lineage.runs.store import digest_of
from lineage.runs.sync import JobSync
from tests.support.events import dataset, event, made_from, reference, send

# What the first release stored. The two differ, since PostgreSQL reorders the keys of JSON.
CLAIMS_DIGESTS = {
    "sqlite": "a962e4043e33660f130b2a5b85381664b5e0403e3bd98818f559236fa61cc260",
    "postgresql": "d6bd54643e33426d02f9948b4d3022c0036cae980eec5526f2d783cd23a3279b",
}


def store_as_the_first_release():
    """It stored the same but for the gaps."""
    observation = Observation.objects.get()
    del observation.lineage["gaps"]
    observation.digest = digest_of(observation.lineage)
    observation.save()
    JobSync("a test").refresh(EventSubject.objects.get())
    return observation


def is_audited(catalog):
    job = catalog.id("load")
    return AUDITED in CatalogReader.unrestricted().properties([job])[job].internal


def test_lineage_keeps_its_stored_keys_and_its_digests(catalog):
    tags = {"tags": [{"key": "tier", "value": "gold"}]}
    send(event("COMPLETE", ["a"], [dataset("b", columns="x", tags=tags)]))
    observation = store_as_the_first_release()
    assert set(observation.lineage) == {"datasets", "links", "operations"}
    assert observation.lineage["datasets"][0]["spot"] == ["db", "a", "", False]
    assert observation.digest == "f49a8e0e2ab15ce6457c9aea145bf74e0daa08992c383b8166b8519d5bb74f52"
    claims_digest, _ = EventSubject.objects.get().synced_version.split()
    assert claims_digest == CLAIMS_DIGESTS[connection.vendor]


def test_a_job_of_the_first_release_is_trusted_once_its_lineage_is_read_anew(catalog):
    run = event("COMPLETE", ["a"], [made_from("b", x=reference("a.x", "DIRECT"))])
    send(run)
    store_as_the_first_release()
    assert not is_audited(catalog)
    send(event("START", ["a"], day=1))
    assert not is_audited(catalog)
    assert (send(run), send(run)) == (1, 0)
    assert is_audited(catalog)
