"""The pages of grants, and the audit log."""

from typing import Any

from django import forms
from django.contrib.auth.models import Group
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from catalog.access.audit import audit_log
from catalog.access.models import Grant, User
from catalog.read import grants
from catalog.read.gate import grants_of
from catalog.read.reader import CatalogReader
from catalog.write.grants import add_grant, revoke_grants
from frontend.forms import NameField, StyledForm
from frontend.pagination import paginate
from frontend.requests import back, checked, number

_PER_PAGE = 100


class GrantForm(StyledForm):
    holder = forms.ChoiceField(label="Who")
    path = NameField(
        label="May see",
        help_text="A provider or any entity, a storage unit's name, or a security path.",
    )


class GrantFilterForm(forms.Form):
    user = number()
    reaching = number()


def index(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    query = checked(GrantFilterForm, request.GET)
    users = User.objects.exclude(role=User.Role.ADMIN).order_by("username")
    groups = [(f"group:{group}", f"{group} (group)") for group in Group.objects.order_by("name")]
    form = GrantForm.of(request)
    form.offer("holder", [("", ""), *groups, *((str(user), str(user)) for user in users)])
    if form.is_valid():
        with form.showing_errors("path"):
            holder = grants.holder_named(form.cleaned_data["holder"])
            target = grants.grant_target_named(reader, form.cleaned_data["path"])
            add_grant(holder, target, by=str(request.user))
            return back(request, "grants")

    found, filter_in_words = _filtered_grants(reader, query)
    context = {
        "form": form,
        "page": paginate(request, found, _PER_PAGE),
        "only": filter_in_words,
        "unrestricted": users.filter(restricted=False).count(),
    }
    return render(request, "frontend/access/grants.html", context)


def _filtered_grants(
    reader: CatalogReader, query: dict[str, Any]
) -> tuple[list[grants.GrantInfo], str]:
    """The grants that the address asks for, and which these are, in words."""
    if query["reaching"]:
        entity = reader.describe_one(query["reaching"])
        return grants.grants_reaching(entity), f"those that reach {entity.label}"
    if query["user"]:
        user = get_object_or_404(User, pk=query["user"])
        return grants.describe_grants(grants_of(user)), f"those of {user}"
    return grants.describe_grants(Grant.objects.all()), ""


@require_POST
def revoke(request: HttpRequest, reader: CatalogReader, grant_id: int) -> HttpResponse:
    revoke_grants(Grant.objects.filter(pk=grant_id), by=str(request.user))
    return back(request, "grants")


def audit(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    page = paginate(request, audit_log(request.GET.get("q", "")), _PER_PAGE)
    return render(request, "frontend/access/audit.html", {"page": page})
