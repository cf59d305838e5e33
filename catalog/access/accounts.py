"""Adds, changes and deletes users and groups."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.contrib.auth.models import Group
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Q

from catalog.access.audit import audit
from catalog.access.models import User
from catalog.errors import HeadwaterError, NotFoundError, check_definition_name, quoted

LOCAL_ADMIN = "local-admin"


@transaction.atomic
def add_user(name: str, role: str, password: str | None, *, by: str) -> User:
    user = User(username=name, role=role)
    user.set_password(password)
    try:
        user.full_clean()
        if password is not None:
            validate_password(password, user)
    except ValidationError as error:
        raise HeadwaterError(f"Cannot add {quoted(name)}. {' '.join(error.messages)}") from None
    user.save()
    audit(by, f"Added the {role} {name}")
    return user


def user_named(name: str) -> User:
    user = User.objects.filter(username=name).first()
    if user is None:
        raise NotFoundError(f"There is no user {quoted(name)}.")
    return user


def local_admin() -> User:
    """The account of whoever started the server. It has no password until they set one."""
    with suppress(HeadwaterError, IntegrityError):  # it exists, or another server has just made it
        return add_user(LOCAL_ADMIN, User.Role.ADMIN, None, by="headwater serve")
    return user_named(LOCAL_ADMIN)


def an_admin_can_sign_in() -> bool:
    admins = User.objects.filter(role=User.Role.ADMIN, is_active=True)
    return any(admin.has_usable_password() or admin.subject for admin in admins)


def find_group(name: str) -> Group | None:
    """Find a group in any letter case, since no two differ by that alone."""
    return Group.objects.filter(name__iexact=name).first()


def group_named(name: str) -> Group:
    group = find_group(name)
    if group is None:
        raise NotFoundError(f"There is no group {quoted(name)}.")
    return group


@transaction.atomic
def change_user(
    user: User, *, by: str, password: str = "", groups: Sequence[Group] | None = None, **fields: Any
) -> None:
    """Change a user, and audit what changed. `fields` are any of their model's fields."""
    was_admin = user.is_admin and user.is_active
    changes = [
        f"{name} {getattr(user, name)} to {new}"
        for name, new in fields.items()
        if getattr(user, name) != new
    ]
    for name, value in fields.items():
        setattr(user, name, value)
    try:
        user.clean_fields(exclude=["password"])
        if password:
            validate_password(password, user)
            user.set_password(password)
            changes.append("the password")
    except ValidationError as error:
        raise HeadwaterError(f"Cannot change {user}. {' '.join(error.messages)}") from None
    if was_admin and not (user.is_admin and user.is_active):
        _require_another_admin(without=user)
    user.save()
    if groups is not None and set(groups) != set(user.groups.all()):
        user.groups.set(groups)
        changes.append(f"the groups to {', '.join(sorted(g.name for g in groups)) or 'none'}")
    restrict_holders()
    if changes:
        audit(by, f"Changed the user {user}: {'; '.join(changes)}")


@transaction.atomic
def save_user(user: User | None, *, by: str, username: str = "", **fields: Any) -> User:
    """Change a user, or add one if none is given. `fields` are those of `change_user`."""
    if user is None:
        role = fields.pop("role", User.Role.VIEWER)
        user = add_user(username, role, fields.pop("password", None) or None, by=by)
    change_user(user, by=by, **fields)
    return user


@transaction.atomic
def delete_user(user: User, *, by: str) -> None:
    if user.is_admin:
        _require_another_admin(without=user)
    user.delete()
    audit(by, f"Deleted the user {user}")


def _require_another_admin(*, without: User) -> None:
    admins = User.objects.select_for_update().filter(role=User.Role.ADMIN, is_active=True)
    if not [admin for admin in admins if admin.pk != without.pk]:
        raise HeadwaterError(f"{without} is the only admin. Make another first.")


@transaction.atomic
def save_group(group: Group, name: str, members: Sequence[User], *, by: str) -> Group:
    group.name = check_definition_name("a group", name, 150)
    if Group.objects.filter(name__iexact=group.name).exclude(pk=group.pk).exists():
        raise HeadwaterError(f"There is already a group {quoted(group.name)}.")
    group.save()
    group.user_set.set(members)
    restrict_holders()
    audit(by, f"Set the members of the group {group}: {', '.join(map(str, members)) or 'none'}")
    return group


@transaction.atomic
def delete_group(group: Group, *, by: str) -> None:
    group.delete()
    audit(by, f"Deleted the group {group}")


def restrict_holders() -> None:
    """Mark all who hold a grant as restricted, so that losing it does not show them everything."""
    holding = Q(grants__isnull=False) | Q(groups__grants__isnull=False)
    User.objects.filter(holding, restricted=False).update(restricted=True)
