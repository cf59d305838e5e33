"""Which roles may write."""

from typing import Any

from rest_framework.permissions import SAFE_METHODS, IsAdminUser, IsAuthenticated
from rest_framework.request import Request
from rest_framework.views import APIView

from catalog.access.gate import view_for
from catalog.access.models import User
from catalog.access.ownership import curates_anything
from headwater.api.authentication import caller


class CuratorsWrite(IsAuthenticated):
    message = "Only stewards and admins may change this."

    def may_write(self, user: User) -> bool:
        return user.may_curate

    def has_permission(self, request: Request, view: Any) -> bool:
        is_known = super().has_permission(request, view)
        return is_known and (request.method in SAFE_METHODS or self.may_write(caller(request)))


class OwnersWrite(CuratorsWrite):
    """Whether they own this very entity is for the catalog to say."""

    message = "Only stewards, admins and a dataset's owners may change it."

    def may_write(self, user: User) -> bool:
        return curates_anything(user, view_for(user))


class AdminsWrite(CuratorsWrite):
    message = "Only admins may change this."

    def may_write(self, user: User) -> bool:
        return user.is_admin


class AdminView(APIView):
    permission_classes = (IsAdminUser,)
