"""Turns an OpenID Connect provider's claims into a user. The provider decides role and groups."""

import hashlib
import re
from collections.abc import Mapping
from itertools import chain, count
from typing import Any

from django.conf import settings
from django.contrib.auth.models import Group
from django.db import transaction

from catalog.access.accounts import LOCAL_ADMIN, find_group, restrict_holders
from catalog.access.audit import audit
from catalog.access.models import Grant, User
from catalog.errors import ForbiddenError

Claims = Mapping[str, Any]

_AUTHOR = "single sign-on"
_USUAL_CLAIM = "groups"
_NO_CLAIM = "none"  # the setting for a provider that has no groups


class UnknownGroupsError(ForbiddenError):
    """To take the groups for none would lift the user's grants, or take away their role."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"You were not signed in. Headwater cannot tell your groups: {cause} Ask an admin."
        )


@transaction.atomic
def user_for(claims: Claims) -> User:
    """Find or create the user by issuer and subject. A name or an address could be anyone's."""
    subject = hashlib.sha256(f"{claims['iss']} {claims['sub']}".encode()).hexdigest()
    user = User.objects.filter(subject=subject).first()
    group_names = _group_names(claims, user)
    role = _role_of(group_names)
    if not role or (user and not user.is_active):
        raise ForbiddenError("Your account may not use Headwater. Ask an admin.")

    before = (user.role, set(user.groups.all())) if user else None
    if user is None:
        user = User(username=_free_name(claims), subject=subject)
        user.set_unusable_password()
    if _groups_decide_roles():
        user.role = role
    # An address can make someone a dataset's owner.
    user.email = str(claims.get("email", ""))[:254] if claims.get("email_verified") is True else ""
    user.save()
    groups = [find_group(name) or Group.objects.create(name=name) for name in group_names]
    user.groups.set(groups)
    restrict_holders()
    if before != (user.role, set(groups)):
        listed = ", ".join(group_names) or "none"
        audit(_AUTHOR, f"Made {user} a {user.role}, in the groups: {listed}")
    return user


def are_complete(claims: Claims) -> bool:
    """Whether the claims give the groups, a name, and the address if that was asked for."""
    has_groups = _claim_name() == _NO_CLAIM or _nested(claims, _claim_name()) is not None
    has_name = "preferred_username" in claims or "email" in claims
    wants_address = "email" in (settings.OPENID["scopes"].split() if settings.OPENID else ())
    return has_groups and has_name and ("email_verified" in claims or not wants_address)


def _claim_name() -> str:
    return str(settings.OPENID["groups_claim"]) if settings.OPENID else _USUAL_CLAIM


def _groups_by_role() -> dict[str, list[str]]:
    return settings.OPENID["roles"] if settings.OPENID else {}


def _groups_decide_roles() -> bool:
    return any(_groups_by_role().values())


def _nested(claims: object, name: str) -> object:
    """The claim of that name, or None. Dots lead into objects, but may also be part of a key."""
    if not isinstance(claims, Mapping):
        return None
    if name in claims:
        return claims[name]
    for dot in re.finditer(r"\.", name):
        found = _nested(claims.get(name[: dot.start()]), name[dot.end() :])
        if found is not None:
            return found
    return None


def _group_names(claims: Claims, user: User | None) -> list[str]:
    """The groups that the provider names. Raises if it does not say, and that could matter."""
    claim = _claim_name()
    if claim == _NO_CLAIM:
        return [group.name for group in user.groups.all()] if user else []
    given = _nested(claims, claim)
    # Entra leaves the claim out above 200 groups, and sends one of these in its place.
    if not given and (claims.get("hasgroups") or _nested(claims.get("_claim_names"), claim)):
        raise UnknownGroupsError("you are in more groups than the provider will list.")
    if given is None:
        if _groups_matter(user):
            raise UnknownGroupsError(f"the provider sent no claim “{claim}”.")
        return []
    values = given if isinstance(given, list) else [given]
    if not all(type(value) in (str, int) for value in values) or _is_joined_list(given):
        raise UnknownGroupsError(f"the provider's claim “{claim}” is not a list of names.")
    names = map(str, values)
    return sorted({name for name in names if 0 < len(name) <= 150 and name.isprintable()})


def _is_joined_list(given: object) -> bool:
    """Whether a claim is a list that was written as one text, and not the name of one group."""
    if not isinstance(given, str):
        return False
    if not given.strip() or given.lstrip().startswith("["):
        return True
    # A single name may hold commas too, as a directory's "CN=finance,OU=groups" does.
    parts = {part.strip() for part in re.split("[,;]", given)} | set(given.split())
    return not _is_known_group(given) and any(map(_is_known_group, parts))


def _is_known_group(name: str) -> bool:
    return any(name in names for names in _groups_by_role().values()) or bool(find_group(name))


def _groups_matter(user: User | None) -> bool:
    """Whether anything here relies on the provider's groups."""
    return (
        _claim_name() != _USUAL_CLAIM
        or _groups_decide_roles()
        or Grant.objects.filter(group__isnull=False).exists()
        or (user is not None and user.groups.exists())
    )


def _role_of(group_names: list[str]) -> str | None:
    """The highest role that the groups give. Anyone is a viewer, unless viewers' groups are set."""
    for role, allowed in _groups_by_role().items():
        if set(allowed) & set(group_names):
            return role
    return None if _groups_by_role().get("viewer") else User.Role.VIEWER


def _free_name(claims: Claims) -> str:
    """A user name that no other account and no group has, since either could own datasets."""
    given = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    wanted = re.sub(r"[^\w.@+-]", "_", given)[:140]
    return next(
        name
        for name in chain([wanted], (f"{wanted}-{number}" for number in count(2)))
        if name != LOCAL_ADMIN
        and not User.objects.filter(username__iexact=name).exists()
        and not find_group(name)
    )
