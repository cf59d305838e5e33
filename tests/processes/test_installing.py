import subprocess
import sys
import urllib.request

import pytest

from tests.support.installation import Installation
from tests.support.needs import ROOT

pytestmark = pytest.mark.installation


def pip(*arguments, python=sys.executable):
    subprocess.run([python, "-m", "pip", *arguments], check=True)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """A new environment's. It keeps the dependencies from one test to the next."""
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    return folder / "bin"


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_serves_the_demo_outside_the_checkout(tmp_path, programs, origin):
    target = f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        pip("wheel", "-q", "--no-deps", "-w", tmp_path, ROOT)
        (target,) = tmp_path.glob("*.whl")
    pip("uninstall", "-q", "--yes", "headwater", python=programs / "python")
    pip("install", "-q", "--no-compile", target, python=programs / "python")

    with Installation(tmp_path / "home", {"PYTHONPATH": ""}, [programs / "headwater"]) as installed:
        installed.serve("--demo")
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        assert b"Try the demo" in browser.open(installed.printed_link()).read()
        for path in ("/static/frontend/pages.css", "/api/v1/docs", "/admin/"):
            assert browser.open(installed.url + path).status == 200
