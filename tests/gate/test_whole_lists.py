"""The lists that scripts read whole stay whole, though other lists end at 100 rows."""

import pytest
from django.utils import timezone

from catalog.access.models import Grant, User
from catalog.batch.builder import BatchBuilder
from catalog.models import Source, Tag

MANY = 105
NAMES = [f"row{number}" for number in range(MANY)]


@pytest.fixture
def many_of_each(catalog):
    builder = BatchBuilder()
    for name in NAMES:
        builder.entity(builder.provider(name), "sheet", f"type of {name}")
    catalog.commit(builder)
    Source.objects.bulk_create(
        Source(name=name, kind=Source.Kind.FILES, checked_at=timezone.now()) for name in NAMES
    )
    Tag.objects.bulk_create(Tag(name=name) for name in NAMES)
    users = User.objects.bulk_create(User(username=name) for name in NAMES)
    provider = catalog.id("/row0")
    Grant.objects.bulk_create(Grant(user=user, entity_id=provider) for user in users)


@pytest.mark.parametrize("route", ["users", "tags", "types", "providers", "sources", "grants"])
def test_a_short_list_comes_whole_unless_it_is_given_a_limit(catalog, cast, many_of_each, route):
    whole = cast.admin.get(f"/api/v1/{route}").json()
    assert len(whole["results"]) == whole["total"] >= MANY

    page = cast.admin.get(f"/api/v1/{route}?limit=2&offset=101").json()
    assert page["results"] == whole["results"][101:103]
    assert page["total"] == whole["total"]

    rest = cast.admin.get(f"/api/v1/{route}?offset=1").json()
    assert rest["results"] == whole["results"][1:]
