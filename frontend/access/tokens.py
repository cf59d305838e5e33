"""Everyone manages their own tokens, and admins everyone's."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from catalog.access import tokens
from catalog.access.models import Token, User
from catalog.read.reader import CatalogReader
from frontend.forms import StyledForm
from frontend.pages import user_of
from frontend.requests import Pager

_PER_PAGE = 100


class TokenForm(StyledForm):
    name = forms.CharField(max_length=100, label="What is it for?")
    user = forms.ModelChoiceField(User.objects.order_by("username"), label="It acts as")
    days = forms.IntegerField(
        required=False,
        initial=90,
        min_value=1,
        label="Days until it expires",
        help_text="Leave it empty for never.",
    )
    reports_only = forms.BooleanField(
        required=False, label="It may only report lineage, as a pipeline does"
    )


def _managed_by(user: User) -> QuerySet[Token]:
    return (Token.objects.all() if user.is_admin else user.tokens.all()).select_related("user")


@never_cache
def index(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    user, issued = user_of(request), None
    form = TokenForm.of(request, {"user": user})
    for field, is_allowed in (("user", user.is_admin), ("reports_only", user.may_curate)):
        if not is_allowed:
            del form.fields[field]
    if form.is_valid():
        given: dict[str, Any] = {"user": user, **form.cleaned_data}
        with form.showing_refusals():
            issued = tokens.credentials(*tokens.issue_token(**given, by=str(user)))
    pager = Pager.of(request, _managed_by(user).count(), _PER_PAGE)
    context = {
        "form": form,
        "issued": issued,
        "tokens": _managed_by(user)[pager.rows],
        "pager": pager,
    }
    return render(request, "frontend/access/tokens.html", context)


@require_POST
def revoke(request: HttpRequest, reader: CatalogReader, token_id: int) -> HttpResponse:
    tokens.revoke_token(
        get_object_or_404(_managed_by(user_of(request)), pk=token_id), by=str(request.user)
    )
    return redirect("tokens")
