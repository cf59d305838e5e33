import io

import openpyxl
import pytest

from catalog.models import Revision
from tests.support.estate import manta_rows
from tests.web.test_gate import allow, every_url


def post(client, route, **body):
    return client.post(f"/api/v1/{route}", body, content_type="application/json")


def test_a_tags_life_through_the_api(catalog, cast):
    catalog.load("a.x > b.x > c.x")
    days = {"name": "days", "kind": "int", "required": True}
    made = post(cast.steward, "tags", name="Health", parent="PII", attributes=[days]).json()
    assignment = {"entity": "a.x", "tag": "health", "attributes": {"days": 30}}
    assert (
        "“days” is required"
        in post(cast.steward, "assignments", entity="a.x", tag="Health").json()["detail"]
    )
    preview = post(cast.steward, "assignments", **assignment, dry_run=True).json()
    assert preview == {"revision": None, "entities": 2, "hidden": 0}
    assert post(cast.steward, "assignments", **assignment).json()["revision"] == 2
    assert (
        post(cast.steward, "blocks", entity="c.x", start="b.x", reason="Counted").json()["entities"]
        == 1
    )
    page = cast.viewer.get("/api/v1/tagged?tag=PII&limit=1").json()
    assert (page["total"], [row["path"] for row in page["results"]]) == (2, ["/P/a/x"])

    url = f"/api/v1/tags/{made['id']}"
    assert "on 1 entity, is inherited by 1" in cast.steward.delete(url).json()["detail"]
    assert cast.steward.delete(f"{url}?yes=true").status_code == 200
    assert cast.viewer.get("/api/v1/tagged?tag=Health").status_code == 404


def test_a_viewer_changes_nothing_on_any_route(catalog, cast):
    catalog.load("a.email > b.x")
    entity = catalog.id("a.email")
    revisions = Revision.objects.count()
    form = {
        "entity": entity,
        "tag": 1,
        "reason": "x",
        "name": "x",
        "colour": "red",
        "accept": "",
        "suggestion": f"{entity}:1",
    }
    refused = set()
    for url in every_url(1):
        if "logout" in url:
            continue
        for send in (cast.viewer.post, cast.viewer.delete):
            if send(url, form).status_code == 403:
                refused.add(url)
    assert {"/tags/assign", "/tags/1/delete", "/api/v1/blocks", "/api/v1/tags/1"} <= refused
    assert Revision.objects.count() == revisions


def test_all_of_a_searchs_results_can_be_tagged_in_one_revision(catalog, cast):
    catalog.load(*(f"t{n}.email > job.email{n}" for n in range(40)))
    cast.steward.post("/tags/assign", {"q": "email", "tag": catalog.tag_named("Email").pk})
    assert (len(catalog.tagged().own), Revision.objects.count()) == (40, 2)


def test_a_restricted_steward_tags_only_what_they_see(catalog, cast):
    catalog.load("a.x > secret.x")
    allow(catalog, "steward", "a.x")
    for name, status in (("secret.x", 404), ("a", 404), ("a.x", 302)):
        assert cast.steward.post("/tags/assign", {"entity": catalog.id(name)}).status_code == status


def test_the_auditors_download_names_its_revision_and_files(catalog, cast):
    catalog.import_sheets(manta_rows("a.x > secret.x > c.x > d.x"))
    catalog.tag("a.x")
    catalog.block("d.x")
    allow(catalog, "viewer", "a", "c", "d")
    book = openpyxl.load_workbook(io.BytesIO(cast.viewer.get("/tags/1/audit.xlsx").content))
    about = dict(book["About"].values)
    assert (about["revision"], about["rows hidden from the reader"]) == (3, 1)
    assert book["Sources"]["E2"].value == Revision.objects.get(id=1).file_hash != ""
    assert list(book["Blocks"].values)[1] == ("/P/d/x", None, None, "PII", "a test", "a test", 3)
    assert list(book["Entities"].values)[2] == ("/P/c/x", "Column", "field", "inherited", "/P/a/x")


@pytest.mark.parametrize("name", ["a", "a.x", "b", "b.y", "job", "job.p", "term1", "/P", "c.x"])
def test_every_kind_of_entity_can_be_tagged_and_its_pages_open(catalog, cast, name):
    catalog.load("term1 = a.x > job.p > c.x > a.x", "a > b", "b.y")
    catalog.tag(name)
    for shown in ("a", "a.x", "b", "b.y", "job.p", "c", "c.x", "/P", "term1"):
        entity = catalog.id(shown)
        for url in (f"/entities/{entity}/tags", f"/tags/block?entity={entity}", f"/graph/{entity}"):
            assert cast.steward.get(url).status_code == 200
    for url in ("/tags", "/tags/1", "/tags/1?list=may_hold", "/tags/1/audit.csv", "/tags/1/delete"):
        assert cast.steward.get(url).status_code == 200


@pytest.mark.parametrize("route", ["tags", "types", "attributes", "blocks"])
def test_a_list_takes_a_limit_and_is_whole_without_one(catalog, cast, route):
    catalog.load("a.x", "b.x", "c.x")
    for name in "abc":
        catalog.block(name)
        post(cast.admin, "attributes", name=name, kind="text", types=["Table"])
    url = f"/api/v1/{route}"
    whole = cast.viewer.get(url).json()
    assert whole["total"] == len(whole["results"]) >= 3
    page = cast.viewer.get(url, {"limit": 1, "offset": 1}).json()
    assert (page["total"], page["results"]) == (whole["total"], whole["results"][1:2])
    assert cast.viewer.get(url, {"limit": -1}).status_code == 400


def test_the_form_makes_and_changes_a_tag_and_refuses_a_taken_name(catalog, cast):
    rows = {"form-TOTAL_FORMS": 1, "form-INITIAL_FORMS": 0, "form-0-kind": "int"}
    form = rows | {"colour": "red", "form-0-name": "days", "applies_to": ["Table"], "parent": 1}
    assert "There is already a tag" in cast.steward.post("/tags/new", form | {"name": "PII"}).text
    page = cast.steward.post("/tags/new", form | {"name": "Health"}).url
    cast.steward.post(f"{page}/edit", form | {"name": "Medical"})
    tag = catalog.tag_named("Medical")
    assert (page, tag.parent.name, tag.applies_to.get().name) == (f"/tags/{tag.pk}", "PII", "Table")
    assert list(tag.attributes.values_list("name", "kind")) == [("days", "int")]
