from django.urls import path
from django.views.generic import RedirectView

from frontend.access import grants, storage_units, tokens, users
from frontend.pages import ADMINS, admin_forms, page

urlpatterns = [
    page("storage-units", storage_units.index, "units"),
    *admin_forms("storage-units", "unit", storage_units.edit, storage_units.delete),
    page("users", users.users, "users", ADMINS),
    *admin_forms("users", "user", users.edit_user, users.delete_user),
    page("groups", users.groups, "groups", ADMINS),
    *admin_forms("groups", "group", users.edit_group, users.delete_group),
    page("grants", grants.index, "grants", ADMINS),
    page("grants/<int:grant_id>/revoke", grants.revoke, "grant-revoke", ADMINS),
    page("audit", grants.audit, "audit", ADMINS),
    page("accounts/tokens/", tokens.index, "tokens"),
    page("accounts/tokens/<int:token_id>/revoke", tokens.revoke, "token-revoke"),
    path("admin/", RedirectView.as_view(pattern_name="users")),
]
