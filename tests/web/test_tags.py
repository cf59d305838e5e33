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
    entity, revisions = catalog.id("a.email"), Revision.objects.count()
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
        for send in (cast.viewer.post, cast.viewer.delete) if "logout" not in url else ():
            refused |= {url} if send(url, form).status_code == 403 else set()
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


def test_the_auditors_download_is_stamped(catalog, cast):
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
