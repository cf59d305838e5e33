"""Checks passwords, with a throttle, and sign-in links, which work once."""

from datetime import timedelta

from django.contrib.auth import authenticate
from django.core import signing
from django.db.models import Q
from django.utils import timezone

from catalog.access.audit import audit
from catalog.access.models import SignInAttempt, User
from catalog.errors import HeadwaterError

LINK_LIFETIME = timedelta(hours=24)
WINDOW = timedelta(minutes=15)
_LINK_SALT = "sign-in link"
# The lowest limit is for the pair, so that a few guesses from elsewhere lock nobody out.
_MOST_FOR_PAIR = 5
_MOST_FOR_NAME = 25
_MOST_FOR_ADDRESS = 100


class ThrottledError(HeadwaterError):
    def __init__(self) -> None:
        super().__init__(
            f"Too many sign-ins have failed. Try again in {WINDOW.seconds // 60} minutes."
        )


def check_password(username: str, password: str, address: str) -> User | None:
    """Return the user if the password is theirs. Raises after too many failures."""
    # The attempt is stored first, so that guesses sent side by side count each other.
    name = username.replace("\0", "").casefold()[:150]
    attempts = SignInAttempt.objects
    attempts.filter(made_at__lt=timezone.now() - WINDOW).delete()
    attempt = attempts.create(username=name, address=address[:64])
    same_name = Q(username=name)
    same_address = Q(address=attempt.address)
    limits = (
        (same_name & same_address, _MOST_FOR_PAIR),
        (same_name, _MOST_FOR_NAME),
        (same_address, _MOST_FOR_ADDRESS),
    )
    left = min(most - attempts.filter(alike, pk__lte=attempt.pk).count() for alike, most in limits)
    if left < 0:
        attempt.delete()
        raise ThrottledError
    user = None if "\0" in username else authenticate(username=username, password=password)
    if isinstance(user, User):
        attempts.filter(same_name & same_address).delete()
        return user
    if not left:
        audit("Headwater", f"Paused sign-ins as {name} from {address}, after too many failures")
    return None


def sign_in_code(user: User) -> str:
    last_login = user.last_login.isoformat() if user.last_login else None
    return signing.dumps([user.pk, last_login], salt=_LINK_SALT)


def redeem_sign_in_code(code: str) -> User | None:
    """Return the code's user, once: the code names their last sign-in, which this replaces."""
    try:
        user_id, last_login = signing.loads(code, salt=_LINK_SALT, max_age=LINK_LIFETIME)
    except signing.BadSignature:
        return None
    waiting = User.objects.filter(pk=user_id, last_login=last_login, is_active=True)
    return User.objects.get(pk=user_id) if waiting.update(last_login=timezone.now()) else None
