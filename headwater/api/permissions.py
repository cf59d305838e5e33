"""Which roles may write."""

from typing import Any

from rest_framework.permissions import SAFE_METHODS, IsAdminUser, IsAuthenticated
from rest_framework.request import Request
from rest_framework.views import APIView

from catalog.access.models import User
from catalog.read.reader import CatalogReader
from headwater.api.authentication import user_of


class CuratorsWrite(IsAuthenticated):
    message = "Only stewards and admins may change this."

    def may_write(self, user: User) -> bool:
        return user.may_curate

    def has_permission(self, request: Request, view: Any) -> bool:
        is_known = super().has_permission(request, view)
        return is_known and (request.method in SAFE_METHODS or self.may_write(user_of(request)))


class OwnersWrite(CuratorsWrite):
    """Whether they own this very entity is for the catalog to say."""

    message = "Only stewards, admins and a dataset's owners may change it."

    def may_write(self, user: User) -> bool:
        return CatalogReader.for_user(user).curates_anything()


class AdminsWrite(CuratorsWrite):
    message = "Only admins may change this."

    def may_write(self, user: User) -> bool:
        return user.is_admin


class AdminView(APIView):
    permission_classes = (IsAdminUser,)
