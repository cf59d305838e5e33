"""A source is read as it was before, unless other options are given."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from catalog.batch.builder import BatchBuilder
from catalog.errors import BadInputError
from lineage.formats.base import SqlOptions
from lineage.imports.remembered import remembered_options
from lineage.jobs.models import Job
from tests.support.estate import manta_rows

SHOP = {"dialect": "tsql", "provider": "Shop", "schema": "sales"}


@pytest.fixture
def script(catalog):
    path = catalog.folder / "tables.sql"
    path.write_text("create table orders (id int);")
    return path


def test_options_are_used_again_overridden_forgotten_and_undone(catalog, script):
    catalog.import_path(script, sql=SqlOptions(**SHOP))
    again = catalog.import_path(script)
    assert (again.revision, again.remembered) == (None, SHOP)
    assert "the provider “Shop”" in again.notes[0]

    moved = catalog.import_path(script, sql=SqlOptions(schema="other"))
    assert "other.orders" in catalog.names()
    assert remembered_options("scan") == SHOP | {"schema": "other"}
    catalog.undo(moved.revision)
    assert remembered_options("scan") == SHOP

    catalog.import_path(script, forget=["schema"])
    assert "dbo.orders" in catalog.names()
    catalog.import_path(script, forget=["all"])
    assert remembered_options("scan") == {}


def test_added_files_are_no_migrations_unless_that_is_said(catalog, script):
    catalog.import_path(script, sql=SqlOptions(**SHOP, migrations=True))
    assert catalog.import_path(script, add=True).remembered == SHOP
    assert remembered_options("scan") == SHOP | {"migrations": True}


def test_a_remembered_format_is_named_when_it_fails(catalog, script):
    catalog.import_sheets(manta_rows("a.x > b.x"), format="manta")
    with pytest.raises(BadInputError) as refusal:
        catalog.import_path(script)
    assert "the format “manta”" in refusal.value.problems[-1].message


@pytest.mark.parametrize(
    ("provider", "text", "inferred"),
    [
        ("Shop", "create table orders (id int)", {"provider": "Shop", "schema": "sales"}),
        ("Oracle", 'create table "sales"."orders" (id int)', {"dialect": "oracle"}),
        ("Shop", "set search_path = sales; create table orders (id int)", {"provider": "Shop"}),
    ],
)
def test_the_options_of_an_earlier_release_are_inferred(catalog, provider, text, inferred):
    old = BatchBuilder()
    top = old.provider(provider)
    old.entity(old.entity(top, "sales", "Schema"), "orders", "Table")
    folder = old.entity(top, "SQL scripts", "Folder")
    old.entity(folder, "tables.sql", "SQL Script", {"source code": text})
    catalog.commit(old)
    assert remembered_options("scan") == inferred


def test_the_page_shows_them_and_the_route_clears_what_is_sent_empty(catalog, cast, script):
    catalog.import_path(script, sql=SqlOptions(**SHOP, migrations=True))
    form = cast.admin.get("/imports/new?source=scan").context["form"]
    assert (form["provider"].value(), form["migrations"].value()) == ("Shop", True)

    def forgotten(address, **fields):
        Job.objects.all().delete()
        file = SimpleUploadedFile("tables.sql", script.read_bytes())
        cast.admin.post(address, {"file": file, "source": "scan", **fields})
        return Job.objects.get().arguments["forget"]

    assert forgotten("/imports/new") == []
    assert forgotten("/imports/new", shown_for="scan") == ["all"]
    assert forgotten("/api/v1/imports") == []
    assert forgotten("/api/v1/imports", migrations="false", schema="") == ["schema", "migrations"]
