"""History, export and backup, by real commands and a real worker."""

import json
import zipfile

import requests

from tests.support.estate import manta_rows, write_bundle
from tests.support.installation import Installation
from tests.support.sql import write_files


def test_from_a_preview_to_an_undo(embedded, tmp_path):
    first = write_bundle(tmp_path / "scan", manta_rows("a.old > b.x", "c.x", "d.x"))
    second = write_bundle(tmp_path / "next", manta_rows("a.new > b.x", "c.x", "d.x"))
    embedded.run("import", first)
    embedded.run("tag", "a.old", "PII")
    assert "/P/a/old → new" in embedded.run("import", second, "--source=scan", "--dry-run").stdout
    embedded.run("import", second, "--source=scan")
    assert embedded.json("diff", 2, 3)["entities"]["removed"] == ["/P/a/old"]
    assert embedded.json("tagged", "PII", "--at", 2)["total"] == 2
    assert "vanished_tag" in {found["kind"] for found in embedded.json("health")["findings"]}
    embedded.run("rename", "a.old", "new")
    embedded.run("edge", "b.x", "c.x")
    assert embedded.json("tagged", "PII")["total"] == 3
    assert embedded.json("undo", 5)["edges"] == {"added": 0, "changed": 0, "removed": 1}
    assert "revision 3" in embedded.run("undo", 1, status=2).stderr.replace("revisions", "revision")
    assert embedded.json("history")["total"] == 6
    embedded.run("health", "--strict", status=1)


def test_an_import_sums_its_gaps_up_and_a_backup_keeps_their_acceptance(embedded, tmp_path):
    unread = "".join(f"FROBNICATE loan WITH fee {number};\n" for number in range(20))
    folder = write_files(tmp_path / "sql", a=f"CREATE TABLE loan (fee int);\n{unread}")
    printed = embedded.run("import", folder, "--dialect=postgres", "--json")
    assert len(printed.stderr.splitlines()) < 8
    assert "17 more problems" in printed.stderr
    assert "20 gaps" in printed.stderr
    assert len(json.loads(printed.stdout)["problems"]) == 20

    script = "/PostgreSQL/SQL scripts/sql/a.sql"
    embedded.run("accept", script, "--all", "--reason=A tool's own command")
    embedded.run("backup", tmp_path / "all.zip")
    with Installation(tmp_path / "restored") as restored:
        restored.run("restore", tmp_path / "all.zip")
        listed = restored.run("health", "--kind=accepted_gap", "--limit=1").stdout
    assert "FROBNICATE loan WITH fee 0" in listed
    assert "Concerns: loan.fee" in listed
    assert "Accepted: A tool's own command" in listed


def test_a_failed_command_shows_in_health(embedded, tmp_path):
    embedded.run("import", tmp_path / "missing.zip", status=2)
    assert [found["kind"] for found in embedded.json("health")["findings"]] == ["failed_import"]


def test_a_backup_moves_everything_to_postgresql_and_back(embedded, team, tmp_path):
    team.home = team.environment["HEADWATER_HOME"] = tmp_path / "team"
    token = embedded.admin_token()
    embedded.run("import", write_bundle(tmp_path / "scan", manta_rows("a.größe > b.x")))
    embedded.run("tag", "a.größe", "PII")
    embedded.run("edit", "b.x", "--description", "**Shipping** label")
    embedded.run("rename", "b", "c")
    questions = [
        ("history",),
        ("tagged", "PII"),
        ("show", "b.x"),
        ("diff", 0, 3),
        ("search", "hipping"),
    ]
    answers = [embedded.json(*question) for question in questions]
    assert answers[-1]["total"] == 1

    embedded.run("backup", tmp_path / "one.zip")
    team.run("restore", tmp_path / "one.zip")
    assert [team.json(*question) for question in questions] == answers
    team.serve("--no-worker")
    assert team.request("/api/v1/impact?entity=b.x", token)[0] == 200
    team.run("backup", tmp_path / "two.zip")
    team.run("tag", "c.x", "A new tag")
    team.add_user("another", "viewer")

    embedded.run("undo", 4)
    assert "--yes" in embedded.run("restore", tmp_path / "two.zip", status=2).stderr
    embedded.run("restore", tmp_path / "two.zip", "--yes")
    assert [embedded.json(*question) for question in questions] == answers

    (tmp_path / "cut.zip").write_bytes((tmp_path / "two.zip").read_bytes()[:-200])
    assert "damaged" in embedded.run("restore", tmp_path / "cut.zip", "--yes", status=2).stderr
    assert embedded.json("history") == answers[0]


def test_a_preview_is_applied_with_consent_and_a_worker_exports(installation, tmp_path):
    token = installation.admin_token()
    installation.run("import", write_bundle(tmp_path / "scan", manta_rows("a.x > b.x > c.x")))
    installation.serve()
    job = installation.upload(
        write_bundle(tmp_path / "scan.zip", manta_rows("a.x")), token, dry_run="true"
    )
    assert installation.wait_for(job, token)["entities"]["removed"] == 4
    assert installation.request(f"{job['url']}/apply", token, {"yes": "false"})[0] == 400
    assert installation.request(f"{job['url']}/apply", token, {"yes": "true"})[0] == 202
    assert installation.wait_for(job, token)["revision"] == 2
    export = installation.wait_for(
        installation.request("/api/v1/exports", token, {"at": "1"})[1], token
    )
    assert (export["entities"], export["edges"]) == (6, 2)
    installation.run("export", tmp_path / "out.zip", "--no-headers")
    assert len(zipfile.ZipFile(tmp_path / "out.zip").read("node.csv").splitlines()) == 2


def test_a_queued_and_a_running_import_can_be_cancelled(installation, tmp_path):
    token = installation.admin_token()
    installation.serve("--no-worker")
    big = write_bundle(tmp_path / "big.zip", manta_rows(*(f"a.x > t{n}.x" for n in range(100_000))))
    queued = installation.upload(big, token)
    running = installation.upload(big, token)
    assert installation.request(f"{queued['url']}/cancel", token, {"": ""})[1]["cancelled"]
    installation.start("worker")
    installation.wait_for(running, token, ["running"])
    installation.request(f"{running['url']}/cancel", token, {"": ""})
    assert installation.wait_for(running, token)["cancelled"]
    assert installation.json("history")["total"] == 0


def test_a_backup_keeps_the_results_of_an_uploaded_list(embedded, tmp_path):
    token = embedded.admin_token()
    embedded.serve()
    (tmp_path / "list.csv").write_text("path,type\n/P/orders,Table\n")
    job = embedded.wait_for(embedded.upload(tmp_path / "list.csv", token), token)
    embedded.run("backup", tmp_path / "all.zip")

    with Installation(tmp_path / "restored") as restored:
        restored.run("restore", tmp_path / "all.zip")
        restored.serve("--no-worker")
        browser = requests.Session()
        browser.trust_env = False
        address = f"{restored.url}/api/v1/imports/{job['id']}/results"
        results = browser.get(address, headers={"Authorization": f"Bearer {token}"})
    assert "/P/orders,loaded" in results.text
