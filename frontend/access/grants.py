"""Grants, storage units and the audit log."""

from django import forms
from django.contrib.auth.models import Group
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from catalog.access.audit import audit_log
from catalog.access.models import Grant, User
from catalog.models import StorageUnit
from catalog.read import grants, storage_units
from catalog.read.gate import grants_of
from catalog.read.reader import CatalogReader
from catalog.write.grants import add_grant, revoke_grants
from catalog.write.storage_units import delete_storage_unit, save_storage_unit
from frontend.forms import NameField, StyledForm, Ticks, text_area
from frontend.pages import editor_of
from frontend.requests import Pager, back, checked, number, view_of

_PER_PAGE = 100


class GrantForm(StyledForm):
    holder = forms.ChoiceField(label="Who")
    path = NameField(
        label="May see",
        help_text="A provider or any entity, a storage unit's name, or a security path.",
    )


class GrantQuery(forms.Form):
    user = number()
    reaching = number()


class UnitForm(StyledForm):
    name = forms.CharField()
    description = forms.CharField(required=False, widget=text_area(2))
    providers = forms.TypedMultipleChoiceField(
        coerce=int, required=False, widget=Ticks, label="Move these providers into it"
    )


def index(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    reader, form, query = view_of(request), GrantForm.of(request), checked(GrantQuery, request.GET)
    users = User.objects.exclude(role=User.Role.ADMIN).order_by("username")
    groups = [(f"group:{group}", f"{group} (group)") for group in Group.objects.order_by("name")]
    form.offer("holder", [("", ""), *groups, *((str(user), str(user)) for user in users)])
    if form.is_valid():
        with form.showing_refusals("path"):
            holder, place = (
                grants.holder_named(form.cleaned_data["holder"]),
                grants.grant_target_named(reader, form.cleaned_data["path"]),
            )
            add_grant(holder, place, by=str(request.user))
            return back(request, "grants")
    only = ""
    if query["reaching"]:
        entity = reader.describe_one(query["reaching"])
        found, only = grants.grants_reaching(entity), f"those that reach {entity.label}"
    elif query["user"]:
        user = get_object_or_404(User, pk=query["user"])
        found, only = (
            grants.describe_grants(grants_of(user)),
            f"those of {user}",
        )
    else:
        found = grants.describe_grants(Grant.objects.all())
    pager = Pager.of(request, len(found), _PER_PAGE)
    context = {
        "form": form,
        "grants": found[pager.rows],
        "pager": pager,
        "only": only,
        "unrestricted": users.filter(restricted=False).count(),
    }
    return render(request, "frontend/access/grants.html", context)


@require_POST
def revoke(request: HttpRequest, reader: CatalogReader, grant_id: int) -> HttpResponse:
    revoke_grants(Grant.objects.filter(pk=grant_id), by=str(request.user))
    return back(request, "grants")


def units(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    return render(
        request,
        "frontend/access/units.html",
        {"units": storage_units.storage_units_in(view_of(request))},
    )


def edit_unit(
    request: HttpRequest, reader: CatalogReader, unit_id: int | None = None
) -> HttpResponse:
    unit = StorageUnit() if unit_id is None else get_object_or_404(StorageUnit, pk=unit_id)
    form, title = (
        UnitForm.of(request, vars(unit)),
        f"Edit {unit}" if unit.pk else "New storage unit",
    )
    elsewhere = (
        (p.id, f"{p.name} (in {other})")
        for other, held in storage_units.storage_units_in(reader)
        if other != unit
        for p in held
    )
    form.offer("providers", list(elsewhere))
    if form.is_valid():
        unit.name, unit.description = form.cleaned_data["name"], form.cleaned_data["description"]
        with form.showing_refusals():
            save_storage_unit(
                unit, reader.describe(form.cleaned_data["providers"]), editor_of(request)
            )
            return redirect("units")
    about = "A grant on a storage unit reaches every provider in it."
    return form.page(
        request, title, about, delete=unit_id and reverse("unit-delete", args=[unit_id])
    )


@require_POST
def delete_unit(request: HttpRequest, reader: CatalogReader, unit_id: int) -> HttpResponse:
    delete_storage_unit(
        view_of(request), get_object_or_404(StorageUnit, pk=unit_id), editor_of(request)
    )
    return redirect("units")


def audit(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    entries = audit_log(request.GET.get("q", ""))
    pager = Pager.of(request, entries.count(), _PER_PAGE)
    return render(
        request, "frontend/access/audit.html", {"entries": entries[pager.rows], "pager": pager}
    )
