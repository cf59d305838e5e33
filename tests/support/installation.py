"""Headwater as a user runs it: real commands, a real server and a real worker."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from contextlib import ExitStack
from pathlib import Path

import requests
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from tests.support import warm_start
from tests.support.needs import ROOT
from tests.support.servers import free_port, is_listening, wait_until

PASSWORD = "a long test password"

_FROM_THE_CHECKOUT = (sys.executable, "-m", "headwater")
_prepared = {}


def migrated(installation):
    installation.run("migrate")


class Installation(ExitStack):
    def __init__(self, home, environment=None, command=_FROM_THE_CHECKOUT):
        super().__init__()
        self.home = home
        self.command = command
        self.environment = os.environ | {"HEADWATER_HOME": str(home), "DATABASE_URL": ""}
        self.environment |= {"PYTHONPATH": str(ROOT), **(environment or {})}
        del self.environment["DJANGO_SETTINGS_MODULE"]
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command compiles anew
        self.postgresql = None

    def become(self, recipe):
        """Takes the state that the recipe leaves. Each recipe runs once for each database."""
        if (key := (recipe, self.postgresql)) not in _prepared:
            url = self.postgresql.new_database() if self.postgresql else ""
            model = Installation(
                Path(tempfile.mkdtemp(dir=self.home.parent), "home"), {"DATABASE_URL": url}
            )
            model.postgresql = self.postgresql
            result = recipe(model)
            _prepared[key] = model.home, model.environment["DATABASE_URL"], result
        home, url, result = _prepared[key]
        shutil.rmtree(self.home, ignore_errors=True)
        shutil.copytree(home, self.home)
        self.environment["DATABASE_URL"] = url and self.postgresql.new_database(template=url)
        return result

    def run(self, *arguments, stdin="", status=0, **options):
        done = self.attempt(*arguments, stdin=stdin, **options)
        assert done.returncode == status, done.stderr
        return done

    def attempt(self, *arguments, stdin="", **options):
        """Runs a command to its end, whatever its status."""
        arguments = list(map(str, arguments))
        is_ours = self.command == _FROM_THE_CHECKOUT and self.environment["PYTHONPATH"] == str(ROOT)
        if is_ours and not options:
            return warm_start.run(arguments, self.environment, self.home.parent, stdin)
        return subprocess.run(
            [*self.command, *arguments],
            env=self.environment,
            cwd=self.home.parent,
            input=stdin,
            capture_output=True,
            text=True,
            **options,
        )

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).stdout)

    def start(self, *arguments, **options):
        process = subprocess.Popen(
            [*self.command, *map(str, arguments)],
            env=self.environment,
            cwd=self.home.parent,
            stdout=subprocess.PIPE,
            text=True,
            **options,
        )
        self.enter_context(process)
        self.callback(process.send_signal, signal.SIGTERM)
        return process

    def serve(self, *options, port=None, **of_process):
        self.port = port = port or free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.server = self.start("serve", "--port", port, *options, **of_process)
        wait_until(lambda: is_listening(port) or self.server.poll() is not None)
        assert self.request("/healthz")[0] == 200

    def printed_link(self):
        return next(line for line in self.server.stdout if line.startswith("http")).strip()

    def add_user(self, name, role):
        self.run("user", "add", name, "--role", role, "--password-stdin", stdin=PASSWORD + "\n")

    def admin_token(self):
        self.add_user("operator", "admin")
        return self.json("token", "operator")["token"]

    def request(self, path, token=None, form=None, body=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        body = encode_multipart(BOUNDARY, form) if form else body
        if body:
            headers["Content-Type"] = MULTIPART_CONTENT if form else "application/json"
        url = path if path.startswith(self.url) else self.url + path
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(urllib.request.Request(url, body, headers), timeout=60) as response:
                return response.status, json.loads(response.read() or "null")
        except urllib.error.HTTPError as refusal:
            return refusal.code, json.load(refusal)

    def sign_in(self, name, password=PASSWORD):
        """The page that follows the form."""
        browser = requests.Session()
        url = f"{self.url}/accounts/login/"
        browser.trust_env = False
        form = {"csrfmiddlewaretoken": browser.get(url).cookies["csrftoken"], "username": name}
        return browser.post(url, form | {"password": password})

    def upload(self, path, token, **fields):
        with path.open("rb") as file:
            status, job = self.request("/api/v1/imports", token, {"file": file, **fields})
        assert status == 202, job
        return job

    def wait_for(self, job, token, states=("done", "failed")):
        def reached():
            latest = self.request(job["url"], token)[1]
            return latest if latest["state"] in states else None

        return wait_until(reached)
