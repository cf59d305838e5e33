from types import SimpleNamespace

import pytest

from tests.support.installation import Installation, migrated


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    """One server for a module, whose tests keep to names of their own."""
    with Installation(tmp_path_factory.mktemp("live") / "home") as installation:
        installation.become(migrated)
        installation.add_user("operator", "admin")
        credentials = installation.json("token", "operator")
        installation.serve("--no-worker")
        yield SimpleNamespace(installation=installation, url=installation.url, **credentials)
