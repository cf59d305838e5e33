"""Making users, tokens and grants, and telling who presents a credential."""

from datetime import timedelta

from django.contrib.auth.models import Group
from django.contrib.auth.password_validation import validate_password
from django.core import signing
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from catalog.access.models import AuditEntry, Grant, Token, User
from catalog.entities.describe import EntityInfo
from catalog.errors import HeadwaterError, NotFoundError, quoted

LOCAL_ADMIN = "local-admin"
LINK_LIFETIME = timedelta(hours=24)
_LINK_SALT = "sign-in link"


def audit(author: str, action: str) -> None:
    AuditEntry.objects.create(author=author, action=action)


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
    found = User.objects.filter(username=LOCAL_ADMIN).first()
    return found or add_user(LOCAL_ADMIN, User.Role.ADMIN, None, by="headwater serve")


def an_admin_has_a_password() -> bool:
    admins = User.objects.filter(role=User.Role.ADMIN, is_active=True)
    return any(admin.has_usable_password() for admin in admins)


@transaction.atomic
def issue_token(user: User, *, by: str) -> tuple[Token, str]:
    token, bearer = Token.issue(user)
    audit(by, f"Issued token {token.key_id} to {user}")
    return token, bearer


def user_of_token(bearer: str) -> User | None:
    unexpired = Q(expires_at=None) | Q(expires_at__gt=timezone.now())
    tokens = Token.objects.filter(unexpired, digest=Token.digest_of(bearer), user__is_active=True)
    token = tokens.select_related("user").first()
    return token.user if token else None


def sign_in_code(user: User) -> str:
    last_login = user.last_login.isoformat() if user.last_login else None
    return signing.dumps([user.pk, last_login], salt=_LINK_SALT)


def redeem_sign_in_code(code: str) -> User | None:
    """Works once: the code names the user's last sign-in, and this replaces it."""
    try:
        user_id, last_login = signing.loads(code, salt=_LINK_SALT, max_age=LINK_LIFETIME)
    except signing.BadSignature:
        return None
    waiting = User.objects.filter(pk=user_id, last_login=last_login, is_active=True)
    return User.objects.get(pk=user_id) if waiting.update(last_login=timezone.now()) else None


@transaction.atomic
def grant(holder_name: str, entity: EntityInfo, *, by: str) -> None:
    if user := User.objects.filter(username=holder_name).first():
        Grant.objects.get_or_create(user=user, entity_id=entity.id)
        holders = User.objects.filter(pk=user.pk)
    elif group := Group.objects.filter(name=holder_name).first():
        Grant.objects.get_or_create(group=group, entity_id=entity.id)
        holders = User.objects.filter(groups=group)
    else:
        raise NotFoundError(f"There is no user or group {quoted(holder_name)}.")
    holders.update(restricted=True)
    audit(by, f"Granted {entity.path} to {holder_name}")
