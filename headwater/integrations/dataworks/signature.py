"""Who signed a request, and that it is neither stale nor a replay."""

import hashlib
import hmac
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, quote

from django.db import IntegrityError, transaction
from django.http import HttpRequest
from django.utils import timezone

from catalog.access.models import UsedNonce, User
from catalog.access.tokens import active_token, note_use
from catalog.errors import ForbiddenError
from headwater.integrations.dataworks.calls import RefusalError

_ALGORITHM = "ACS3-HMAC-SHA256"
_AUTHORIZATION = re.compile(
    rf"{_ALGORITHM} Credential=([^,\0]+),\s*SignedHeaders=([^,]+),\s*Signature=([0-9a-f]+)"
)
_MUST_BE_SIGNED = {"host", "x-acs-action", "x-acs-date", "x-acs-signature-nonce"}
_LEEWAY = timedelta(minutes=15)


def signer_of(request: HttpRequest) -> User:
    if "Signature" in request.GET:
        raise RefusalError(
            400, "UnsupportedSignature", f"Only {_ALGORITHM} signatures are supported."
        )
    found = _AUTHORIZATION.fullmatch(request.headers.get("Authorization", ""))
    if not found or not set(names := found[2].split(";")) >= _MUST_BE_SIGNED:
        raise RefusalError(
            401, "IncompleteSignature", f"The request needs a full {_ALGORITHM} signature."
        )
    if not (token := active_token("key_id", found[1])):
        raise RefusalError(
            401, "InvalidAccessKeyId", "The access key is unknown, revoked or expired."
        )
    text = f"{_ALGORITHM}\n{_digest(_canonical(request, names).encode())}"
    if not hmac.compare_digest(
        hmac.new(token.key_secret.encode(), text.encode(), "sha256").hexdigest(), found[3]
    ):
        raise RefusalError(
            401, "SignatureDoesNotMatch", "The signature does not match. Check the secret."
        )
    _check_fresh(request, token.key_id)
    if token.reports_only:
        raise ForbiddenError("This token may only report runs.")
    note_use(token)
    return token.user


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _canonical(request: HttpRequest, signed: list[str]) -> str:
    pairs = sorted(parse_qsl(request.META.get("QUERY_STRING", ""), keep_blank_values=True))
    query = "&".join(f"{quote(name, safe='')}={quote(value, safe='')}" for name, value in pairs)
    headers = "".join(f"{name}:{request.headers.get(name, '').strip()}\n" for name in signed)
    return "\n".join(
        [
            request.method or "",
            request.path,
            query,
            headers,
            ";".join(signed),
            _digest(request.body),
        ]
    )


def _check_fresh(request: HttpRequest, key_id: str) -> None:
    now = timezone.now()
    try:
        sent = datetime.strptime(request.headers.get("x-acs-date", ""), "%Y-%m-%dT%H:%M:%SZ")
    except ValueError:
        sent = datetime.min
    if abs(now - sent.replace(tzinfo=UTC)) > _LEEWAY:
        raise RefusalError(400, "InvalidTimeStamp.Expired", "The date is over 15 minutes off.")
    nonce = f"{key_id} {request.headers.get('x-acs-signature-nonce')}"
    try:
        with transaction.atomic():
            UsedNonce.objects.filter(made_at__lt=now - 2 * _LEEWAY).delete()
            UsedNonce.objects.create(digest=_digest(nonce.encode()))
    except IntegrityError:
        raise RefusalError(400, "SignatureNonceUsed", "This nonce has been used already.") from None
