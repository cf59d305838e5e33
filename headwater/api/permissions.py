"""Which roles may write."""

from typing import Any

from rest_framework.permissions import SAFE_METHODS, IsAuthenticated
from rest_framework.request import Request

from headwater.api.base import BaseAPIView


class CuratorsWrite(IsAuthenticated):
    message = "Only stewards and admins may change this."

    def may_write(self, view: BaseAPIView) -> bool:
        return view.user.may_curate

    def has_permission(self, request: Request, view: Any) -> bool:
        is_known = super().has_permission(request, view)
        return is_known and (request.method in SAFE_METHODS or self.may_write(view))


class OwnersWrite(CuratorsWrite):
    """Lets in anyone who owns something. The catalog decides whether they own this very entity."""

    message = "Only stewards, admins and a dataset's owners may change it."

    def may_write(self, view: BaseAPIView) -> bool:
        return view.user.may_curate or view.reader.curates_anything()


class AdminsWrite(CuratorsWrite):
    message = "Only admins may change this."

    def may_write(self, view: BaseAPIView) -> bool:
        return view.user.is_admin
