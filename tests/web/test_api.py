from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.utils import timezone

from catalog.access.tokens import issue_token


def test_impact_is_paged_and_its_total_counts_all_pages(catalog, cast):
    catalog.load("a.x > b.x > c.x ~ d.x")
    page = cast.viewer.get("/api/v1/impact?entity=a.x&depth=&limit=1&offset=2").json()
    assert (page["total"], page["hidden"]) == (3, 0)
    assert page["results"] == [
        {
            "id": catalog.id("d.x"),
            "path": "/P/d/x",
            "parts": ["P", "d", "x"],
            "type": "Column",
            "role": "field",
            "effect": "indirect",
            "hops": 3,
        }
    ]


def test_impact_goes_upstream_and_explains_itself(catalog, cast):
    catalog.load("a.x > b.x ~ c.x")
    found = cast.viewer.get("/api/v1/impact?entity=c.x&direction=upstream&why=true").json()
    steps = [(step["path"], step["effect"]) for step in found["results"][-1]["why"]]
    assert steps == [("/P/c/x", None), ("/P/b/x", "indirect"), ("/P/a/x", "direct")]


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("", 400),
        ("entity=x", 400),
        ("entity=gone", 404),
        ("entity=a%00", 400),
        ("entity=a&depth=-1", 400),
        ("entity=a&depth=many", 400),
        ("entity=a&direction=sideways", 400),
        ("entity=a&limit=10001", 400),
        (f"entity=a&offset={10**30}", 400),
        ("entity=a&at=99", 404),
    ],
)
def test_a_bad_question_gets_a_plain_refusal(catalog, cast, query, status):
    catalog.load("a.x > b.x")
    response = cast.viewer.get(f"/api/v1/impact?{query}")
    assert (response.status_code, bool(response.json())) == (status, True)


def test_providers_and_entities_can_be_browsed(catalog, cast):
    catalog.load("a.x > job.x > b.x", properties={"a": {"note": ["one", "two"]}})
    (provider,) = cast.viewer.get("/api/v1/providers").json()["results"]
    assert provider["counts"] == {"container": 0, "dataset": 2, "field": 2, "process": 1, "term": 0}
    children = cast.viewer.get("/api/v1/entities?parent=/P").json()["results"]
    assert [child["path"] for child in children] == ["/P/a", "/P/b", "/P/job"]
    table = cast.viewer.get(f"/api/v1/entities/{children[0]['id']}").json()
    assert table["properties"] == {"note": ["one", "two"]}
    assert cast.viewer.get("/api/v1/entities?name=x").json()["total"] == 3
    assert cast.viewer.get(f"/api/v1/entities/{10**30}").status_code == 404


def test_a_token_works_until_it_expires_or_its_user_is_switched_off(cast):
    token, bearer = issue_token(cast.viewer.user, by="a test")

    def status(presented=bearer):
        headers = {"Authorization": f"Bearer {presented}"}
        return cast.nobody.get("/api/v1/providers", headers=headers).status_code

    assert (status(), status(bearer + "x"), status(token.digest)) == (200, 401, 401)
    token.expires_at = timezone.now() - timedelta(seconds=1)
    token.save()
    assert status() == 401
    _, second = issue_token(cast.viewer.user, by="a test")
    cast.viewer.user.is_active = False
    cast.viewer.user.save()
    assert status(second) == 401


def test_only_admins_import(cast):
    def status(client):
        return client.post(
            "/api/v1/imports", {"file": SimpleUploadedFile("a.zip", b"x")}
        ).status_code

    assert [status(c) for c in (cast.nobody, cast.viewer, cast.steward)] == [401, 403, 403]
    assert status(cast.admin) == 202


def test_the_schema_is_valid_and_has_a_page(cast, tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema")
    assert "/api/v1/impact" in cast.viewer.get("/api/v1/schema").json()["paths"]
    assert cast.viewer.get("/api/v1/docs").status_code == 200


@pytest.mark.parametrize("route", ["check", "entities", "tags", "users", "lineage"])
def test_options_names_a_routes_methods(cast, route):
    response = cast.admin.options(f"/api/v1/{route}")
    assert response.status_code == 200
    assert "POST" in response.headers["Allow"]
