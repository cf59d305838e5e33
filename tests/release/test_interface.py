"""Nothing that an earlier release offered is gone."""

import pytest

from tests.release.inventory import take_inventory
from tests.release.recordings import RECORDED, read_json, releases
from tests.support.installation import Installation


@pytest.fixture(scope="module", params=releases())
def released(request):
    return read_json(RECORDED / request.param / "inventory.json.xz")


@pytest.fixture(scope="module")
def today(released, tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("inventory") / "home") as installation:
        return take_inventory(installation, released["addresses"])


def assert_none(problem, facts):
    if facts:
        pytest.fail("\n".join([f"{problem}:", *sorted(facts)]), pytrace=False)


@pytest.mark.parametrize(
    "heading",
    [
        "commands",
        "variables",
        "addresses",
        "methods",
        "API",
        "Atlas routes",
        "DataWorks actions",
        "tables",
        "Python names",
    ],
)
def test_nothing_is_gone(released, today, heading):
    assert_none("No longer true", set(released[heading]) - set(today[heading]))


def test_nothing_more_is_required(released, today):
    demands = [
        f"{name}: {demand}"
        for name, required in released["required"].items()
        for demand in today["required"].get(name, [])
        if demand not in required and not is_inside_new_field(name, demand, released)
    ]
    assert_none("Newly required", demands)


def is_inside_new_field(route, demand, released):
    parent = demand.rpartition(".")[0].removesuffix("[]")
    return "." in parent and f"{route} takes {parent}" not in released["API"]


def test_released_migrations_are_unchanged(released, today):
    assert_none("No longer true", set(released["migrations"]) - set(today["migrations"]))
