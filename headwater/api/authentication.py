"""Signs a program in by its bearer token."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.request import Request

from catalog.access.models import Token, User
from catalog.access.tokens import token_of


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        found: tuple[User, Token] | None = super().authenticate(request)
        if (
            found
            and found[1].reports_only
            and not getattr(request.parser_context["view"], "takes_events", False)
        ):
            raise PermissionDenied("This token may only report lineage.")
        return found

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        if token := token_of(key):
            return token.user, token
        raise AuthenticationFailed("The token is unknown, revoked or expired.")


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerAuthentication
    name = "bearer"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From `headwater token USER`."}
