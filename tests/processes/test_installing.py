import subprocess
import sys
import urllib.request

import pytest

from tests.support.installation import Installation
from tests.support.needs import ROOT


@pytest.mark.installation
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_serves_the_demo_outside_the_checkout(tmp_path, origin):
    target = f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, ROOT]
        subprocess.run(build, check=True)
        (target,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "-q", target], check=True)

    command = [tmp_path / "venv/bin/headwater"]
    with Installation(tmp_path / "home", {"PYTHONPATH": ""}, command) as installed:
        installed.serve("--demo")
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        assert b"Try the demo" in browser.open(installed.printed_link()).read()
        for path in ("/static/frontend/pages.css", "/api/v1/docs", "/admin/"):
            assert browser.open(installed.url + path).status == 200
