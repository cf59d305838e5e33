"""Records a release: python -m tests.release.record CHECKOUT [--keep-estates]"""

import argparse
import io
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import time
import tomllib
from dataclasses import asdict
from pathlib import Path

from tests.release import questions
from tests.release.estate import EstateBuilder
from tests.release.inventory import take_inventory
from tests.release.recordings import (
    ORIGINS,
    RECORDED,
    Recording,
    send_all,
    start_worker,
    write_json,
)
from tests.release.unpinning import unpin
from tests.support import servers
from tests.support.installation import Installation

# Health reports an event that has waited five minutes, as the estate's will have ever after.
_AGEING_SECONDS = 5 * 60 + 10


def record(checkout, *, keep_estates):
    release = tomllib.loads((checkout / "pyproject.toml").read_text())["project"]["version"]
    (RECORDED / release).mkdir(parents=True, exist_ok=True)
    environment = {"PYTHONPATH": str(checkout), "LOGNAME": "operator", "REDIS_URL": ""}
    _check_imports_from(checkout, environment)
    with servers.postgresql() as postgresql:
        recordings = {
            Recording(release, "sqlite"): None,
            Recording(release, "postgresql"): postgresql,
        }
        if not keep_estates:
            for recording, server in recordings.items():
                _record_estate(recording, server, environment)
            time.sleep(_AGEING_SECONDS)
        for recording, server in recordings.items():
            answers = {
                origin: _answers(recording, origin, server, environment) for origin in ORIGINS
            }
            write_json(recording.answers, answers)
    pages = answers["home"]["before worker"]["pages"]
    forms = {form for page in pages for form in page["answer"].get("forms", ())}
    write_json(RECORDED / release / "inventory.json.xz", _inventory(environment, forms))


def _check_imports_from(checkout, environment):
    command = [sys.executable, "-P", "-c", "import headwater; print(headwater.__file__)"]
    module = subprocess.check_output(command, env=os.environ | environment, text=True)
    assert Path(module.strip()).is_relative_to(checkout), f"Headwater comes from {module}"


def _record_estate(recording, postgresql, environment):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        url = postgresql.new_database() if postgresql else ""
        with Installation(folder / "home", environment | {"DATABASE_URL": url}) as installation:
            estate = EstateBuilder(installation).build()
        installation.run("backup", "backup.zip")
        texts = {"estate.json": json.dumps(estate)}
        if postgresql:
            texts["database.sql"] = _dump(postgresql, url)
        with tarfile.open(recording.files, "w:xz") as archive:
            for member in ("home", "backup.zip"):
                archive.add(folder / member, member, filter=_without_owner)
            for member, text in texts.items():
                about = tarfile.TarInfo(member)
                about.size = len(text.encode())
                archive.addfile(about, io.BytesIO(text.encode()))


def _dump(postgresql, url):
    """As plain statements, which load without psql."""
    command = [postgresql.programs / "pg_dump", "--no-owner", "--rows-per-insert=1000", url]
    dump = subprocess.check_output(command, text=True)
    return re.sub(r"(?m)^\\(un)?restrict .*\n", "", dump)


def _without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def _answers(recording, origin, postgresql, environment):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        client = recording.open(origin, folder, postgresql, environment)
        ids = json.loads((folder / "estate.json").read_text())["ids"]
        with client.installation:
            client.installation.serve("--no-worker")
            before = _exchanges(client, questions.before_worker(ids, origin), after_writes=False)
            start_worker(client, origin)
            after = _exchanges(client, questions.with_worker(ids, origin), after_writes=True)
    answers = {"before worker": before, "with worker": after}
    assert folder.name not in json.dumps(answers), "An answer holds the folder's path."
    return answers


def _exchanges(client, topics, *, after_writes):
    exchanges = {}
    for topic, requests in topics.items():
        answers = send_all(client, requests, wait=after_writes)
        exchanges[topic] = []
        for request, answer in zip(requests, answers, strict=True):
            if answer["status"] >= 500:
                print(f"Left out, since the release fails: {request}", file=sys.stderr)
                continue
            is_changing = after_writes or topic == "undecided imports"
            pinned = unpin(request, answer, after_writes=is_changing)
            exchanges[topic].append({"request": asdict(request), "answer": pinned})
    return exchanges


def _inventory(environment, forms):
    """Most pages ignore the method, so POST counts only where a form sends it or GET is refused."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Installation(Path(folder, "home"), environment) as installation,
    ):
        inventory = take_inventory(installation)
    methods = inventory["methods"]
    inventory["methods"] = [
        fact
        for fact in methods
        if fact.startswith("GET") or fact in forms or fact.replace("POST", "GET") not in methods
    ]
    return inventory


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Record a release for the tests in this folder.")
    parser.add_argument("checkout", type=Path, help="An untouched checkout of the release.")
    parser.add_argument("--keep-estates", action="store_true", help="Only ask the questions anew.")
    arguments = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"  # as under pytest, for Installation
    record(arguments.checkout.resolve(), keep_estates=arguments.keep_estates)
