import contextlib
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from catalog.batch.builder import BatchBuilder
from catalog.paths import read_path, write_part
from catalog.read.names import AmbiguousNameError, UnclearNameError, UnknownNameError
from catalog.read.reader import CatalogReader

AWKWARD = {
    "a.b": "a.b",
    "a/b": r"a\/b",
    "a\\b": r"a\\b",
    "urn:x:1": "urn:x:1",
    "größe": "größe",
    '50% "off"': '50% "off"',
    "x[1]": "x[1]",
    " padded ": " padded ",
    "two\nlines": "two\nlines",
}


def test_awkward_names_are_found_by_path_and_by_tail(catalog):
    builder = BatchBuilder()
    table = builder.entity(builder.provider("P"), "t", "Table")
    for name in AWKWARD:
        builder.entity(table, name, "Column")
    catalog.commit(builder)
    for name, written in AWKWARD.items():
        shown = catalog.show(f"t.{name}")
        assert (shown["path"], shown["parts"]) == (f"/P/t/{written}", ["P", "t", name])
        assert catalog.id(shown["path"]) == catalog.id(name) == shown["id"]


def test_names_that_differ_in_case_stay_two_and_an_exact_one_wins(catalog):
    catalog.load("Orders.id", "ORDERS.id")
    assert catalog.id("Orders") != catalog.id("ORDERS")
    with pytest.raises(AmbiguousNameError) as error:
        catalog.id("orders")
    assert {entity.path for entity in error.value.candidates} == {"/P/Orders", "/P/ORDERS"}


@pytest.mark.parametrize(
    "typed",
    [
        "CUSTOMERS.EMAIL",
        "p.customers.email",
        "P/customers/email",
        "/p/Customers[table]/email/",
        " email ",
    ],
)
def test_people_may_type_a_name_loosely(catalog, typed):
    catalog.load("customers.email", "customers.id")
    assert catalog.show(typed)["path"] == "/P/customers/email"


def test_an_unknown_name_suggests_the_nearest_first(catalog):
    catalog.load("suppliers.email", "customers.email", "customers.id")
    with pytest.raises(UnknownNameError) as error:
        catalog.id("custmers.emial")
    assert error.value.candidates[0].path == "/P/customers/email"


@pytest.mark.parametrize(
    "typed", ["", "/", "//", ".", "[", "\\", "/P/[]", "." * 5000, "x" * 50_000]
)
def test_nonsense_is_an_unknown_name(catalog, typed):
    catalog.load("a.x")
    with pytest.raises(UnknownNameError):
        catalog.id(typed)


def test_columns_come_in_their_stated_order_and_tables_by_name(catalog):
    catalog.load(
        "t10", "t2.b", "t2.a", properties={"t2.b": {"ORDER": "10"}, "t2.a": {"ORDER": "9"}}
    )
    assert [child["parts"][-1] for child in catalog.show("t2")["children"]] == ["a", "b"]
    assert [child["parts"][-1] for child in catalog.show("/P")["children"]] == ["t2", "t10"]


def test_a_name_that_ends_like_a_type_has_a_path_of_its_own(catalog):
    builder = BatchBuilder()
    provider = builder.provider("P")
    for name, type_name in (("x[Table]", "Column"), ("x", "Table"), ("x", "View")):
        builder.entity(provider, name, type_name)
    catalog.commit(builder)
    children = catalog.show("/P")["children"]
    assert [catalog.id(child["path"]) for child in children] == [child["id"] for child in children]


@pytest.mark.parametrize("seed", range(3))
def test_any_typed_name_gives_an_entity_or_a_named_problem(catalog, seed):
    rng = random.Random(seed)
    scraps = ["P", "a", "x", "Table", *"///..\\[] \0\né%"]
    catalog.load("a.x")
    found = set()
    for _ in range(300):
        with contextlib.suppress(UnclearNameError):
            found.add(
                CatalogReader.unrestricted().resolve(
                    "".join(rng.choices(scraps, k=rng.randint(0, 6)))
                )
            )
    assert found
    assert found <= {catalog.id(name) for name in ("/P", "a", "a.x")}


@given(st.lists(st.text("ab/\\[]T", min_size=1), min_size=1, max_size=4))
def test_a_written_path_reads_back_as_its_names(names):
    readings = read_path("".join(write_part(name, None, {"T"}) for name in names))
    assert [parts[-1].name for parts in readings] == names
    assert all(part.type != "T" for parts in readings for part in parts)
