"""Django's admin site, for users, groups and the roles of entity types."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from catalog.access.accounts import audit
from catalog.access.models import User
from catalog.models import EntityType

site = admin.AdminSite()
site.site_header = site.site_title = "Headwater settings"
site.index_title = "People and types"
site.index_template = "frontend/admin_index.html"


class Audited(admin.ModelAdmin):  # type: ignore[type-arg]
    def log_addition(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        audit(str(request.user), f"Added the {obj._meta.verbose_name} {obj}")
        return super().log_addition(request, obj, message)

    def log_change(self, request: HttpRequest, obj: Model, message: Any) -> Any:
        entry = super().log_change(request, obj, message)
        audit(
            str(request.user), f"The {obj._meta.verbose_name} {obj}: {entry.get_change_message()}"
        )
        return entry

    def log_deletions(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        for row in queryset:
            audit(str(request.user), f"Deleted the {row._meta.verbose_name} {row}")
        return super().log_deletions(request, queryset)


@admin.register(User, site=site)
class Users(Audited, UserAdmin):  # type: ignore[type-arg]
    list_display = ("username", "role", "is_active", "last_login")
    list_filter = ("role", "is_active", "groups")
    filter_horizontal = ("groups",)
    fieldsets = (
        (None, {"fields": ("username", "password", "first_name", "last_name", "email")}),
        ("Access", {"fields": ("role", "is_active", "restricted", "groups")}),
    )
    add_fieldsets = ((None, {"fields": ("username", "role", "password1", "password2")}),)


@admin.register(Group, site=site)
class Groups(Audited):
    fields = ("name",)


@admin.register(EntityType, site=site)
class EntityTypes(Audited):
    list_display = fields = ("name", "role")
    list_filter = ("role",)
    readonly_fields = search_fields = ("name",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
