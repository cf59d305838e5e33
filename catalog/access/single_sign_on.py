"""Users whom an OpenID Connect provider vouches for. It decides their role and their groups."""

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
from catalog.access.models import User
from catalog.errors import ForbiddenError

_BY = "single sign-on"


@transaction.atomic
def user_for(claims: Mapping[str, Any]) -> User:
    """Issuer and subject tell who it is. A name or an address could be anyone's."""
    subject = hashlib.sha256(f"{claims['iss']} {claims['sub']}".encode()).hexdigest()
    user, groups = User.objects.filter(subject=subject).first(), _groups_in(claims)
    if not (role := _role_of(groups)) or (user and not user.is_active):
        raise ForbiddenError("Your account may not use Headwater. Ask an admin.")
    if user is None:
        user = User(username=_free_name(claims), subject=subject)
        user.set_unusable_password()
    before = (user.role, set(user.groups.values_list("name", flat=True))) if user.pk else None
    if any(_roles().values()):
        user.role = role
    # An address can make someone a dataset's owner.
    user.email = str(claims.get("email", ""))[:254] if claims.get("email_verified") is True else ""
    user.save()
    own = [find_group(name) or Group.objects.create(name=name) for name in groups]
    user.groups.set(own)
    restrict_holders()
    if before != (user.role, {group.name for group in own}):
        audit(_BY, f"Made {user} a {user.role}, in the groups: {', '.join(groups) or 'none'}")
    return user


def _roles() -> dict[str, list[str]]:
    return settings.OPENID["roles"] if settings.OPENID else {}


def _groups_in(claims: Mapping[str, Any]) -> list[str]:
    given = claims.get((settings.OPENID and settings.OPENID["groups_claim"]) or "") or []
    names = map(str, given if isinstance(given, list) else [given])
    return sorted({name for name in names if 0 < len(name) <= 150 and name.isprintable()})


def _role_of(groups: list[str]) -> str | None:
    """The highest that they qualify for. Everyone is a viewer, unless viewers' groups are named."""
    earned = (role for role, allowed in _roles().items() if set(allowed) & set(groups))
    return next(earned, None if _roles()["viewer"] else User.Role.VIEWER)


def _free_name(claims: Mapping[str, Any]) -> str:
    """Never that of another account, or of a group: either could own datasets."""
    given = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    wanted = re.sub(r"[^\w.@+-]", "_", given)[:140]
    return next(
        name
        for name in chain([wanted], (f"{wanted}-{number}" for number in count(2)))
        if name != LOCAL_ADMIN
        and not User.objects.filter(username__iexact=name).exists()
        and not find_group(name)
    )
