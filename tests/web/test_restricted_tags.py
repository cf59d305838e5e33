"""What a user with grants is told about tags and types, and what they may change."""

import pytest

from catalog.access.tokens import issue_token
from catalog.models import AttributeDefinition, Tag
from catalog.types.tree import TypeTree
from catalog.write.custom_attributes import define_custom_attribute
from catalog.write.tag_definitions import TagDraft, define_tag
from tests.support.estate import EDITOR, Estate
from tests.web.test_gate import allow

JSON = "application/json"
NO_ATTRIBUTES = {"form-TOTAL_FORMS": 0, "form-INITIAL_FORMS": 0}


def redefine_on_the_page(client):
    form = {"name": "Gone", "description": "Harmless", "colour": "red"}
    return client.post("/tags/1/edit", form | NO_ATTRIBUTES)


def redefine_through_the_api(client):
    return client.put("/api/v1/tags/1", {"name": "Gone", "description": "Harmless"}, JSON)


def redefine_through_atlas(client):
    body = {"classificationDefs": [{"name": "PII", "description": "Harmless"}]}
    _, bearer = issue_token(client.user, by="a test")
    headers = {"Authorization": f"Bearer {bearer}"}
    return client.put("/api/atlas/v2/types/typedefs", body, JSON, headers=headers)


@pytest.mark.parametrize(
    "redefine", [redefine_on_the_page, redefine_through_the_api, redefine_through_atlas]
)
def test_a_restricted_steward_cannot_redefine_a_tag(catalog, cast, redefine):
    catalog.load("a.x")
    allow(catalog, "steward", "a")
    before = Tag.objects.values().get(pk=1)
    assert "Only someone who sees the whole catalog" in redefine(cast.steward).text
    assert Tag.objects.values().get(pk=1) == before

    redefine(cast.admin)
    assert Tag.objects.get(pk=1).description == "Harmless"


def test_a_restricted_steward_can_make_a_tag_and_is_not_offered_to_edit_it(catalog, cast):
    catalog.load("a.x")
    allow(catalog, "steward", "a")
    made = cast.steward.post("/api/v1/tags", {"name": "Gold"}, JSON).json()
    page = f"/tags/{made['id']}"
    assert f"{page}/edit" in cast.admin.get(page).text
    assert f"{page}/edit" not in cast.steward.get(page).text


def test_the_tags_of_an_entity_that_is_only_named_are_hidden(catalog, cast):
    catalog.load("a.x", "a.y")
    catalog.tag("a")
    allow(catalog, "viewer", "a.x")
    page = cast.viewer.get(f"/entities/{catalog.id('a')}/tags").text
    assert "It has no tags" not in page
    assert "Its tags are hidden from you" in page


def test_an_entitys_page_counts_the_blocks_that_are_hidden(catalog, cast):
    catalog.load("secret.x > b.x")
    catalog.block("b.x", start="secret.x")
    allow(catalog, "viewer", "b")
    assert "1 hidden" in cast.viewer.get(f"/entities/{catalog.id('b.x')}/tags").text


def test_a_tag_with_only_hidden_holders_is_not_shown_as_unused(catalog, cast):
    catalog.load("secret.x > secret2.x", "secret > secret3", "open.x")
    catalog.tag("secret.x")
    allow(catalog, "viewer", "open")
    assert "2 hidden" in cast.viewer.get("/tags").text
    for name in ("own", "inherited", "may_hold"):
        page = cast.viewer.get("/tags/1", {"list": name}).text
        assert "There is nothing in this list" not in page
        assert "All in this list is hidden from you" in page


def test_a_tag_with_only_a_hidden_block_says_so(catalog, cast):
    catalog.load("secret.x", "open.x")
    catalog.block("secret.x")
    allow(catalog, "viewer", "open")
    assert "1 hidden" in cast.viewer.get("/tags/1").text


def test_the_review_queue_does_not_vouch_for_hidden_columns(catalog, cast):
    catalog.load("secret.email", "open.x")
    allow(catalog, "viewer", "open")
    page = cast.viewer.get("/tags/suggestions").text
    assert "There is nothing to review" not in page
    assert "hidden from you" in page


def test_the_type_pages_say_that_they_leave_out_what_is_hidden(catalog, cast):
    catalog.load("secret.x", "open.x")
    allow(catalog, "viewer", "open")
    for url in ("/types", f"/types/{TypeTree().named('Table').pk}"):
        assert "hidden from you" in cast.viewer.get(url).text
        assert "hidden from you" not in cast.admin.get(url).text


def test_offers_do_not_tell_what_hidden_code_looks_like(catalog, cast):
    columns = [f"b.x{number}" for number in range(12)]
    estate = Estate("a.x > c.x", "secret.x > b.y", *columns)
    for column in (*columns, "c.x"):
        estate.edge(estate.rows["a.x"], estate.rows[column], properties={"EXPRESSION": "md5(x)"})
    catalog.commit(estate)
    catalog.tag("a.x")
    allow(catalog, "viewer", "a", "b", "c")
    assert "and in 3 more" in cast.admin.get("/tags/1").text
    page = cast.viewer.get("/tags/1").text
    assert "and in 3 more" not in page
    assert page.count("Looks like hashing") == 1


def test_the_reason_for_a_block_of_a_hidden_origin_is_hidden(catalog, cast):
    catalog.load("secret.x > b.x")
    catalog.tag("secret.x")
    block = {"entity": "b.x", "origin": "secret.x", "reason": "secret.x is hashed"}
    cast.admin.post("/api/v1/blocks", block, JSON)
    allow(catalog, "viewer", "b")
    for url in ("/api/v1/blocks", "/tags/1", "/tags/1/audit.csv"):
        assert "secret.x is hashed" in cast.admin.get(url).text
        assert "secret" not in cast.viewer.get(url).text


def test_a_definition_does_not_name_a_hidden_type(catalog, cast):
    estate = Estate("open.x")
    estate.entity(estate.provider("Q"), "x", "Secret Sheet")
    catalog.commit(estate)
    secret = TypeTree().named("Secret Sheet")
    define_tag(TagDraft("Gold", applies_to=[secret]), EDITOR)
    define_custom_attribute(AttributeDefinition(name="tier", kind="text"), [secret.name], EDITOR)
    allow(catalog, "steward", "open")
    for url in ("/api/v1/tags", "/api/v1/attributes", "/attributes"):
        assert "Secret Sheet" in cast.admin.get(url).text
        assert "Secret Sheet" not in cast.steward.get(url).text

    refused = cast.steward.post("/api/v1/assignments", {"entity": "open", "tag": "Gold"}, JSON)
    assert refused.json()["detail"] == "Gold applies only to hidden; /P/open is a Table."
    new_tag = {"name": "Silver", "applies_to": ["Secret Sheet"]}
    assert cast.steward.post("/api/v1/tags", new_tag, JSON).status_code == 404


def test_the_api_counts_hidden_entities_that_may_hold_a_tag(catalog, cast):
    catalog.load("a.x", "b.y", "a > b")
    catalog.tag("a.x")
    allow(catalog, "viewer", "a")
    whole = cast.admin.get("/api/v1/tagged?tag=PII").json()
    limited = cast.viewer.get("/api/v1/tagged?tag=PII").json()
    assert limited["may_hold"] == []
    assert limited["may_hold_hidden"] == whole["may_hold_total"] > 0
