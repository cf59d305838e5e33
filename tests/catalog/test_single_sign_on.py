"""What a provider's claims make of a user. tests/team has the flow against a real provider."""

import pytest
from django.contrib.auth.models import Group

from catalog.access.models import User
from catalog.access.single_sign_on import user_for
from catalog.errors import ForbiddenError
from tests.support.access import allow

UNREADABLE = {
    "sent no claim": [{}, {"groups": None}],
    "more groups than": [{"hasgroups": True}, {"_claim_names": {"groups": "src1"}}],
    "not a list of names": [
        {"groups": {"finance": {}}},
        {"groups": [{"name": "finance"}]},
        {"groups": ""},
        {"groups": '["finance"]'},
        {"groups": "finance,platform"},
    ],
}
CASES = [(cause, claims) for cause, variants in UNREADABLE.items() for claims in variants]


@pytest.fixture
def configure(catalog, settings):
    def configure(claim="groups", admins=()):
        roles = {"admin": list(admins), "steward": [], "viewer": []}
        settings.OPENID = {"groups_claim": claim, "roles": roles}

    configure()
    return configure


def sign_in(**claims):
    return user_for({"iss": "https://id.example", "sub": "1", "preferred_username": "a"} | claims)


@pytest.mark.parametrize(("cause", "claims"), CASES)
def test_a_newcomer_whose_groups_are_unknown_cannot_escape_a_grant(
    catalog, configure, cause, claims
):
    catalog.load("a.x > b.x")
    Group.objects.create(name="finance")
    allow(catalog, "finance", "a")
    with pytest.raises(ForbiddenError, match=cause):
        sign_in(**claims)
    assert not User.objects.exists()


@pytest.mark.parametrize(("cause", "claims"), CASES)
def test_an_admin_whose_groups_are_unknown_is_not_demoted(configure, cause, claims):
    configure(admins=["platform"])
    sign_in(groups=["platform"])
    with pytest.raises(ForbiddenError, match=cause):
        sign_in(**claims)
    assert User.objects.get().role == "admin"


def test_an_empty_list_means_no_groups(configure):
    configure(admins=["platform"])
    sign_in(groups=["platform"])
    assert sign_in(groups=[]).role == "viewer"


def test_a_provider_without_groups_works_while_nothing_relies_on_them(configure):
    assert sign_in().role == "viewer"


def test_with_the_claim_set_to_none_groups_are_kept_by_hand(catalog, configure):
    configure(claim="none")
    catalog.load("a.x")
    sign_in().groups.add(Group.objects.create(name="finance"))
    allow(catalog, "finance", "a")
    assert [group.name for group in sign_in().groups.all()] == ["finance"]


@pytest.mark.parametrize(
    ("claim", "claims"),
    [
        ("realm_access.roles", {"realm_access": {"roles": ["platform"]}}),
        ("https://id.example/groups", {"https://id.example/groups": ["platform"]}),
        ("resource_access.my.app.roles", {"resource_access": {"my.app": {"roles": "platform"}}}),
    ],
)
def test_the_claim_may_be_nested_or_hold_dots(configure, claim, claims):
    configure(claim=claim, admins=["platform"])
    assert sign_in(**claims).role == "admin"
