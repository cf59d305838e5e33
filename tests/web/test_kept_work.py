"""The forms and routes for tags, suggestions and owners lose nothing that was set before."""

from catalog.models import Assignment, Revision
from catalog.models.history import OPEN
from catalog.read.reader import CatalogReader
from frontend.types.fields import field_name
from tests.support.estate import Estate

DAYS = "retention days"


def options():
    rows = Assignment.objects.filter(OPEN).order_by("entity")
    return [(row.propagates, row.attributes) for row in rows]


def post(client, route, body):
    return client.post(f"/api/v1/{route}", body, content_type="application/json")


def suggested(client):
    return {row["path"]: row["tag"] for row in client.get("/api/v1/suggestions").json()["results"]}


def test_tagging_again_keeps_what_is_not_given(catalog, cast):
    catalog.load("a.x", "a.y")
    catalog.tag("a.x", propagates=False, attributes={DAYS: 30})
    pii = catalog.tag_named("PII").pk
    both = {"entity": [catalog.id("a.x"), catalog.id("a.y")], "tag": pii, "shown": pii}
    cast.steward.post("/tags/assign", both | {field_name("legal basis"): "consent"})
    basis = {"legal basis": "consent"}
    assert options() == [(False, {DAYS: 30} | basis), (True, basis)]
    assert (
        post(cast.steward, "assignments", {"entity": "a.x", "tag": "PII"}).json()["revision"]
        is None
    )

    one = {"entity": catalog.id("a.x"), "tag": pii}
    switched = cast.steward.get("/tags/assign", one | {"shown": 0}, headers={"HX-Request": "true"})
    assert "checked" in switched.text
    cast.steward.post("/tags/assign", one | {"shown": pii})
    assert options()[0] == (True, {})


def test_suggestions_are_accepted_all_or_none_with_what_they_require(catalog, cast):
    catalog.load("t.email", "t.phone")
    phone = catalog.tag_named("Phone")
    phone.attributes.create(name="country", kind="string", required=True)
    pairs = [{"entity": "t.email", "tag": "Email"}, {"entity": "t.phone", "tag": "Phone"}]
    refused = post(cast.steward, "suggestions", {"accept": True, "suggestions": pairs})
    assert (refused.status_code, options()) == (400, [])

    ticked = [f"{catalog.id(each['entity'])}:{catalog.tag_named(each['tag']).pk}" for each in pairs]
    form = {"accept": "", "suggestion": ticked}
    assert "Country (required)" in cast.steward.post("/tags/suggestions/verdict", form).text
    answers = {"asked": "yes", f"{phone.pk}-{field_name('country')}": "NZ"}
    cast.steward.post("/tags/suggestions/verdict", form | answers)
    assert options() == [(True, {}), (True, {"country": "NZ"})]
    assert Revision.objects.count() == 2


def test_a_rejection_holds_for_plain_copies_and_can_be_taken_back(catalog, cast):
    estate = Estate(
        "a.email > job.p > b.email > c.email",
        "a.email > mixed.email",
        "x.contact > mixed.email",
        "made.email",
    )
    estate.edge(
        estate.rows["a.email"], estate.rows["made.email"], properties={"expression": "find(email)"}
    )
    catalog.commit(estate)
    verdict = {"entity": "a.email", "tag": "Email"}
    post(cast.steward, "suggestions", {"accept": False, "suggestions": [verdict]})
    assert set(suggested(cast.viewer)) == {"/P/mixed/email", "/P/made/email"}
    (listed,) = cast.viewer.get("/api/v1/rejections").json()["results"]
    assert (listed["path"], listed["author"]) == ("/P/a/email", "steward")

    catalog.rename("a", "z")
    address = "/api/v1/rejections?entity=z.email&tag=Email"
    assert cast.viewer.delete(address).status_code == 403
    assert cast.steward.delete(address).status_code == 204
    assert set(suggested(cast.viewer)) == {"/P/z/email"}


def test_a_renamed_built_in_tag_is_still_suggested(catalog, cast):
    catalog.load("t.email")
    tag = catalog.tag_named("Email")
    cast.steward.post(
        f"/tags/{tag.pk}/edit",
        {"name": "Courriel", "colour": "red", "form-TOTAL_FORMS": 0, "form-INITIAL_FORMS": 0},
    )
    assert suggested(cast.viewer) == {"/P/t/email": "Courriel"}


def test_an_owner_lifts_a_block_and_is_removed_although_imported(catalog, cast):
    owned = {"b": {"Owner": "viewer"}}
    catalog.load("a.x > b.x", properties=owned)
    catalog.block("a.x")
    catalog.block("b.x")
    table = catalog.id("b")
    assert "Lift" in cast.viewer.get(f"/entities/{catalog.id('b.x')}/tags").text
    assert "Lift" not in cast.viewer.get(f"/entities/{catalog.id('a.x')}/tags").text

    def owners_after(fields):
        address = f"/entities/{table}/edit"
        version = cast.steward.get(address).context["form"]["version"].value()
        cast.steward.post(address, fields | {"version": version})
        catalog.load("a.x > b.x", f"new{len(fields)}", properties=owned)
        return CatalogReader.unrestricted().owners([table])[table]

    assert "Imports name viewer" in cast.steward.get(f"/entities/{table}/edit").text
    assert owners_after({"owners": "", "initial-owners": "viewer"}) == []
    assert cast.viewer.get(f"/entities/{table}/edit").status_code == 403
    assert owners_after({"imported_owners": "on"}) == ["viewer"]


def test_a_rejection_stays_with_a_renamed_table_whose_name_is_used_again(catalog, cast):
    catalog.load("orders.email")
    verdict = {"entity": "orders.email", "tag": "Email"}
    post(cast.steward, "suggestions", {"accept": False, "suggestions": [verdict]})
    catalog.rename("orders", "orders_old")
    catalog.load("orders.email", "orders_old.email")
    assert set(suggested(cast.viewer)) == {"/P/orders/email"}
