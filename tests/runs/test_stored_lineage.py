"""What is stored of a job must read, and be digested, as in the first release."""

from django.db import connection

from catalog.models import EventSubject, Observation
from tests.support.events import dataset, event, send

# What the first release stored. The two differ, since PostgreSQL reorders the keys of JSON.
CLAIMS_DIGESTS = {
    "sqlite": "a962e4043e33660f130b2a5b85381664b5e0403e3bd98818f559236fa61cc260",
    "postgresql": "d6bd54643e33426d02f9948b4d3022c0036cae980eec5526f2d783cd23a3279b",
}


def test_lineage_keeps_its_stored_keys_and_its_digests(catalog):
    tags = {"tags": [{"key": "tier", "value": "gold"}]}
    send(event("COMPLETE", ["a"], [dataset("b", columns="x", tags=tags)]))
    observation = Observation.objects.get()
    assert set(observation.lineage) == {"datasets", "links", "operations"}
    assert observation.lineage["datasets"][0]["spot"] == ["db", "a", "", False]
    assert observation.digest == "f49a8e0e2ab15ce6457c9aea145bf74e0daa08992c383b8166b8519d5bb74f52"
    claims_digest, _ = EventSubject.objects.get().synced_version.split()
    assert claims_digest == CLAIMS_DIGESTS[connection.vendor]
