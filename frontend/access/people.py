"""Users and groups."""

from django import forms
from django.contrib.auth.models import Group
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from catalog.access import accounts
from catalog.access.models import User
from catalog.read.reader import CatalogReader
from frontend.forms import StyledForm, Ticks
from frontend.requests import Pager

_PER_PAGE = 100


class UserForm(StyledForm):
    username = forms.CharField(label="User name")
    email = forms.EmailField(
        required=False, help_text="A dataset's owner is matched by name, address or group."
    )
    role = forms.ChoiceField(
        choices=User.Role,
        help_text="Viewers read. Stewards also curate. Admins also import and manage.",
    )
    password = forms.CharField(
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Leave it empty to set none, or to keep the one they have.",
    )
    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"), required=False, widget=Ticks
    )
    is_active = forms.BooleanField(required=False, initial=True, label="May sign in")
    restricted = forms.BooleanField(
        required=False,
        label="Sees only what is granted",
        help_text="This stays on while they have a grant.",
    )


class GroupForm(StyledForm):
    name = forms.CharField()
    members = forms.ModelMultipleChoiceField(
        User.objects.order_by("username"), required=False, widget=Ticks
    )


def users(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    every = User.objects.prefetch_related("groups").order_by("username")
    pager = Pager.of(request, every.count(), _PER_PAGE)
    return render(
        request, "frontend/access/users.html", {"users": every[pager.rows], "pager": pager}
    )


def edit_user(
    request: HttpRequest, reader: CatalogReader, user_id: int | None = None
) -> HttpResponse:
    stored, by = None if user_id is None else get_object_or_404(User, pk=user_id), str(request.user)
    form = UserForm.of(request, vars(stored) | {"groups": stored.groups.all()} if stored else {})
    form.fields["username"].disabled = stored is not None
    if form.is_valid():
        given = dict(form.cleaned_data)
        with form.showing_refusals(), transaction.atomic():
            name = given.pop("username")
            user = stored or accounts.add_user(
                name, given["role"], given.pop("password") or None, by=by
            )
            accounts.change_user(user, by=by, **given)
            return redirect("users")
    delete = stored and reverse("user-delete", args=[user_id])
    return form.page(
        request,
        f"Edit {stored}" if stored else "New user",
        delete=delete,
        deleting="Their tokens and grants go too. Their edits stay.",
    )


@require_POST
def delete_user(request: HttpRequest, reader: CatalogReader, user_id: int) -> HttpResponse:
    accounts.delete_user(get_object_or_404(User, pk=user_id), by=str(request.user))
    return redirect("users")


def groups(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    every = Group.objects.prefetch_related("user_set", "grants").order_by("name")
    return render(request, "frontend/access/groups.html", {"groups": every})


def edit_group(
    request: HttpRequest, reader: CatalogReader, group_id: int | None = None
) -> HttpResponse:
    stored = None if group_id is None else get_object_or_404(Group, pk=group_id)
    form = GroupForm.of(
        request, {"name": stored.name, "members": stored.user_set.all()} if stored else {}
    )
    title = f"Edit {stored}" if stored else "New group"
    if form.is_valid():
        with form.showing_refusals():
            accounts.save_group(stored or Group(), **form.cleaned_data, by=str(request.user))
            return redirect("groups")
    delete = stored and reverse("group-delete", args=[group_id])
    return form.page(request, title, delete=delete, deleting="Its members lose its grants.")


@require_POST
def delete_group(request: HttpRequest, reader: CatalogReader, group_id: int) -> HttpResponse:
    accounts.delete_group(get_object_or_404(Group, pk=group_id), by=str(request.user))
    return redirect("groups")
