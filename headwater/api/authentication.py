from typing import Any, cast

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, IsAuthenticated
from rest_framework.request import Request

from catalog.access.accounts import user_of_token
from catalog.access.gate import View, view_for
from catalog.access.models import User
from catalog.history.people import Editor
from catalog.snapshot.moments import Moment


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = user_of_token(key)
        if user is None:
            raise AuthenticationFailed("The token is unknown or has expired.")
        return user, None


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerAuthentication
    name = "bearer"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From `headwater token USER`."}


def caller(request: Request) -> User:
    return cast(User, request.user)


def view_of(request: Request, at: Moment | None = None) -> View:
    return view_for(caller(request), at)


def editor_of(request: Request) -> Editor:
    return Editor(str(request.user))


class CuratorsWrite(IsAuthenticated):
    message = "Only stewards and admins may change this."

    def has_permission(self, request: Request, view: Any) -> bool:
        is_known = super().has_permission(request, view)
        return is_known and (request.method in SAFE_METHODS or caller(request).may_curate)
