import gc
from types import SimpleNamespace

import pytest
from _pytest import runner
from django.conf import settings
from django.test import Client
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from catalog.access.accounts import add_user
from catalog.frames import call_in_one_block
from tests.support import servers
from tests.support.estate import Catalog
from tests.support.installation import Installation, migrated

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")
gc.set_threshold(50_000, 20, 20)  # by default it walks all that the tests have loaded very often


# `make test` leaves these out, unless TEST_EVERYTHING is set.
_SLOW_SUITES = (
    "tests/browser/",
    "tests/dbt/test_against_dbt.py",
    "tests/docs/test_manual.py",
    "tests/engine/test_against_networkx.py",
    "tests/gate/test_sweep.py",
    "tests/history/test_against_model.py",
    "tests/judges/",
    "tests/lake/test_on_spark.py",
    "tests/processes/",
    "tests/protocols/test_atlas_clients.py",
    "tests/protocols/test_dataworks.py",
    "tests/release/",
    "tests/runs/test_any_order.py",
    "tests/runs/test_increments.py",
    "tests/runs/test_late_scans.py",
    "tests/runs/test_receiving.py",
    "tests/scans/test_mysql.py",
    "tests/scans/test_postgresql.py",
    "tests/tags/test_against_networkx.py",
    "tests/team/",
    "tests/web/test_gate.py",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # They run first, so that no worker is left alone with one at the end.
    items.sort(key=lambda item: not item.nodeid.startswith(_SLOW_SUITES))
    for item in items:
        if item.nodeid.startswith(_SLOW_SUITES):
            item.add_marker(pytest.mark.slow)
        if "catalog" in item.fixturenames:
            item.add_marker(pytest.mark.database)
            item.add_marker(pytest.mark.django_db(databases="__all__"))


def pytest_collection_finish():
    gc.freeze()


def pytest_runtest_protocol(item, nextitem):
    """As pytest's own, but in one block of frames, as the product runs its requests."""
    return call_in_one_block(runner.pytest_runtest_protocol, item, nextitem)


@pytest.fixture(scope="session")
def postgresql():
    with servers.postgresql() as server:
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if "postgresql" in settings.DATABASES["default"]["ENGINE"]:
        settings.DATABASES["default"]["PORT"] = request.getfixturevalue("postgresql").port


@pytest.fixture
def catalog(db, tmp_path):
    return Catalog(tmp_path)


@pytest.fixture
def cast(catalog):
    """A signed-in client for each role, and one for nobody."""
    clients = {"nobody": Client()}
    for role in ("admin", "steward", "viewer"):
        clients[role] = Client()
        clients[role].user = add_user(role, role, None, by="the tests")
        clients[role].force_login(clients[role].user)
    return SimpleNamespace(**clients)


@pytest.fixture
def embedded(tmp_path):
    with Installation(tmp_path / "home") as installation:
        installation.become(migrated)
        yield installation


@pytest.fixture
def team(tmp_path, postgresql):
    with (
        servers.redis() as redis,
        Installation(tmp_path / "home", {"REDIS_URL": redis.url}) as team,
    ):
        team.postgresql = postgresql
        team.redis = redis
        team.become(migrated)
        yield team


@pytest.fixture(params=["embedded", "team"])
def installation(request):
    return request.getfixturevalue(request.param)
