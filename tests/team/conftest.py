import json
import threading
import time
from contextlib import contextmanager

import pytest

from tests.support.estate import manta_rows, write_bundle
from tests.support.installation import migrated
from tests.support.servers import wait_until

SIZES = (12_000, 12_001)


class Scans:
    """Two scans in which a.x has wholly different readers, so that a half state would show."""

    def __init__(self, folder):
        self.by_size = {
            size: write_bundle(
                folder / f"{size}.zip", manta_rows(*(f"a.x > t{size}_{n}.x" for n in range(size)))
            )
            for size in SIZES
        }

    def load_first(self, installation):
        installation.become(migrated)
        installation.run("import", self.by_size[SIZES[0]], "--source", "scan")
        return installation.admin_token()


@pytest.fixture(scope="session")
def scans(tmp_path_factory):
    return Scans(tmp_path_factory.mktemp("scans"))


class Scene:
    """An installation that holds one scan, and is about to be given the other."""

    def __init__(self, installation, scans):
        self.installation = installation
        self.scans = scans.by_size
        (self.before, self.after) = SIZES
        installation.environment["HEADWATER_JOB_SILENCE_SECONDS"] = "3"
        self.token = installation.become(scans.load_first)
        self.revisions = 1

    def get(self, path):
        return self.installation.request(path, self.token)

    def readers(self):
        status, answer = self.get("/api/v1/impact?entity=a.x&limit=1")
        return answer["total"] if status == 200 else answer

    def upload(self):
        return self.installation.upload(
            self.scans[self.after], self.token, source="scan", yes="true"
        )

    def reach(self, job, progress=0):
        def has_come():
            latest = self.get(job["url"])[1]
            return latest["state"] != "queued" and latest["progress"] >= progress

        wait_until(has_come)

    def expect_done_once(self, job):
        done = self.installation.wait_for(job, self.token)
        self.revisions += 1
        assert (done["state"], done["revision"]) == ("done", self.revisions), done
        assert (self.readers(), self.get("/api/v1/revisions")[1]["total"]) == (
            self.after,
            self.revisions,
        )
        self.before, self.after = self.after, self.before

    def send_event(self, output):
        event = {"eventTime": "2026-01-01T00:00:00Z", "job": {"namespace": "jobs", "name": "j"}}
        body = json.dumps(event | {"outputs": [{"namespace": "db", "name": output}]}).encode()
        return self.installation.request("/api/v1/lineage", self.token, body=body)[0]

    def has(self, name):
        return self.get(f"/api/v1/entities?name={name}")[1]["total"] == 1

    @contextmanager
    def watched(self):
        seen = set()
        stop = threading.Event()

        def read():
            while not stop.is_set():
                try:
                    seen.add(str(self.readers()))
                except OSError as error:
                    seen.add(repr(error))
                time.sleep(0.15)

        reader = threading.Thread(target=read)
        reader.start()
        try:
            yield
        finally:
            stop.set()
            reader.join()
        assert seen
        assert seen <= set(map(str, SIZES))


@pytest.fixture
def scene(installation, scans):
    return Scene(installation, scans)


@pytest.fixture
def team_scene(team, scans):
    return Scene(team, scans)
