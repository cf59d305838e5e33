from django.urls import path
from django.views.generic import RedirectView

from frontend.access import grants, people, tokens
from frontend.pages import ADMINS, admin_forms, page

urlpatterns = [
    page("storage-units", grants.units, "units"),
    *admin_forms("storage-units", "unit", grants.edit_unit, grants.delete_unit),
    page("users", people.users, "users", ADMINS),
    *admin_forms("users", "user", people.edit_user, people.delete_user),
    page("groups", people.groups, "groups", ADMINS),
    *admin_forms("groups", "group", people.edit_group, people.delete_group),
    page("grants", grants.index, "grants", ADMINS),
    page("grants/<int:grant_id>/revoke", grants.revoke, "grant-revoke", ADMINS),
    page("audit", grants.audit, "audit", ADMINS),
    page("accounts/tokens/", tokens.index, "tokens"),
    page("accounts/tokens/<int:token_id>/revoke", tokens.revoke, "token-revoke"),
    path("admin/", RedirectView.as_view(pattern_name="users")),
]
