"""What some tests need beyond Python."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def missing(what):
    """A skip that says what was left out; in CI, where nothing may be, a failure."""
    if os.environ.get("TEST_EVERYTHING"):
        pytest.fail(f"{what} is missing, and TEST_EVERYTHING is set.")
    pytest.skip(f"{what} is missing.")


def program(title, *names, also_in=()):
    folders = os.pathsep.join([os.environ.get("PATH", ""), *map(str, also_in)])
    found = (shutil.which(name, path=folders) for name in names)
    return next(filter(None, found), None) or missing(title)


def chromium_path():
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return os.environ.get("CHROMIUM") or program("Chromium", *names)


def sample(name):
    """The real scans' licence is unverified, so they lie beside the checkout, not in it."""
    path = Path(os.environ.get("TEST_SHARED", ROOT.parent / "shared")) / "samples" / name
    if not path.exists():
        missing(f"The sample {name}")
    return path
