"""docker-compose.yml's own commands and settings, run as local processes."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests

from tests.support.estate import manta_rows, write_bundle
from tests.support.needs import ROOT, program
from tests.support.servers import PostgreSQL, free_port, wait_until

SECRETS = {
    "POSTGRES_PASSWORD": "p@ss/word#1",
    "REDIS_PASSWORD": "p@ss/word#2",
    "HEADWATER_SECRET_KEY": "0123456789abcdef" * 4,
}
THROUGH_PROXY = {
    "Host": "lineage.example",
    "X-Forwarded-Proto": "https",
    "X-Forwarded-For": "192.0.2.7",
}


def config(**variables):
    command = [program("docker-compose", "docker-compose"), "--env-file", os.devnull, "config"]
    return subprocess.run(
        [*command, "--format=json"], cwd=ROOT, env=variables, capture_output=True, text=True
    )


@pytest.mark.parametrize("secret", SECRETS)
def test_no_secret_has_a_default(secret):
    refused = config(**SECRETS | {secret: ""})
    assert (refused.returncode != 0, secret in refused.stderr) == (True, True)


class Containers(ExitStack):
    """Only hosts, ports and the volume's place are changed. Each process has a home of its own."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.port = free_port()
        self.database = PostgreSQL(self.enter_context(tempfile.TemporaryDirectory()))
        text = config(**SECRETS, HEADWATER_URL="https://lineage.example").stdout
        for there, here in {
            "@postgres:": "@127.0.0.1:",
            "//redis:": "//127.0.0.1:",
            "0.0.0.0": "127.0.0.1",
            "5432": self.database.port,
            "6379": free_port(),
            '"8000"': f'"{self.port}"',
            ":8000": f":{self.port}",
            '"/uploads"': f'"{folder}/uploads"',
        }.items():
            text = text.replace(there, str(here))
        self.services = json.loads(text)["services"]

    def _environment(self, service):
        programs = [Path(sys.executable).parent, self.database.programs, os.environ["PATH"]]
        return self.services[service]["environment"] | {
            "PATH": os.pathsep.join(map(str, programs)),
            "HEADWATER_HOME": tempfile.mkdtemp(dir=self.folder),
        }

    def run(self, service, *command):
        return subprocess.run(
            command, env=self._environment(service), capture_output=True, text=True, cwd=ROOT
        )

    def start(self, service, *more, **options):
        log = self.enter_context((self.folder / f"{service}.log").open("a"))
        command = self.services[service]["command"]
        environment = self._environment(service)
        process = subprocess.Popen(
            [*command, *more], env=environment, stderr=log, stdout=subprocess.DEVNULL, **options
        )
        self.enter_context(process)
        self.callback(process.terminate)

    def is_healthy(self, service):
        kind, *check = self.services[service]["healthcheck"]["test"]
        return not self.run(
            service, *(["sh", "-c"] if kind == "CMD-SHELL" else []), *check
        ).returncode

    def start_postgres(self):
        """First what the image's entry point does."""
        given = self.services["postgres"]["environment"]
        folder = self.database.folder
        Path(folder, "password").write_text(given["POSTGRES_PASSWORD"])
        user = given["POSTGRES_USER"]
        options = f"-U {user} -A scram-sha-256 --pwfile=password -E UTF8 --no-locale --no-sync"
        self.database.control("init", "-o", options)
        port = str(self.database.port)
        self.start(
            "postgres", "-D", "data", "-p", port, "-k", folder, user=self.database.owner, cwd=folder
        )
        wait_until(lambda: self.is_healthy("postgres"))
        self.run(
            "web", "createdb", "-h", "127.0.0.1", "-p", port, "-U", user, user
        ).check_returncode()


def test_the_stack_runs_with_three_workers_behind_a_proxy(tmp_path):
    with Containers(tmp_path) as stack:
        stack.start_postgres()
        stack.start("redis", "--bind", "127.0.0.1")
        wait_until(lambda: stack.is_healthy("redis"))
        assert stack.run("migrate", *stack.services["migrate"]["command"]).returncode == 0
        assert not stack.is_healthy("web")
        assert not stack.is_healthy("worker")
        assert not {"ports", "container_name"} & set(stack.services["worker"])  # so it scales
        for service in ("web", "worker", "worker", "worker"):
            stack.start(service)
        wait_until(lambda: stack.is_healthy("web") and stack.is_healthy("worker"))
        checked = stack.run("web", "python", "manage.py", "check", "--deploy")
        assert "no issues (0 silenced)" in checked.stdout, checked.stderr

        browser = requests.Session()
        url = f"http://127.0.0.1:{stack.port}"
        browser.trust_env = False
        plain = browser.get(f"{url}/search", allow_redirects=False)
        assert plain.headers["Location"] == "https://lineage.example/search"
        browser.headers.update(THROUGH_PROXY)
        assert "Secure" in browser.get(f"{url}/accounts/login/").headers["Set-Cookie"]
        token = json.loads(stack.run("web", "headwater", "token", "local-admin", "--json").stdout)
        browser.headers["Authorization"] = f"Bearer {token['token']}"

        def answer(path):
            return browser.get(f"{url}/api/v1/{path}").json()

        def finished(job):
            return wait_until(lambda: answer(job).get("state") == "done")

        wait_until(lambda: [w["alive"] for w in answer("status")["workers"]] == [True] * 3)
        scan = write_bundle(tmp_path / "scan.zip", manta_rows("a.x > b.x")).read_bytes()
        finished(
            f"imports/{browser.post(f'{url}/api/v1/imports', files={'file': scan}).json()['id']}"
        )
        assert answer("impact?entity=a.x")["total"] == 1
        finished(export := f"exports/{browser.post(f'{url}/api/v1/exports', json={}).json()['id']}")
        assert browser.get(f"{url}/api/v1/{export}/download").content.startswith(b"PK")
    web, worker = (
        [json.loads(line) for line in (tmp_path / f"{name}.log").read_text().splitlines()]
        for name in ("web", "worker")
    )
    assert ("/api/v1/impact", 200, "192.0.2.7") in {
        (line.get("route"), line.get("status"), line.get("address")) for line in web
    }
    assert [line["kind"] for line in worker if "job" in line] == ["import", "export"]
