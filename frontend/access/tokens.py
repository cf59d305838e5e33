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
from frontend.pagination import paginate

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
    user = user_of(request)
    form = TokenForm.of(request, {"user": user})
    if not user.is_admin:
        del form.fields["user"]
    if not user.may_curate:
        del form.fields["reports_only"]

    issued = None
    if form.is_valid():
        given: dict[str, Any] = {"user": user, **form.cleaned_data}
        with form.showing_errors():
            issued = tokens.credentials(*tokens.issue_token(**given, by=str(user)))
    page = paginate(request, _managed_by(user), _PER_PAGE)
    context = {"form": form, "issued": issued, "page": page}
    return render(request, "frontend/access/tokens.html", context)


@require_POST
def revoke(request: HttpRequest, reader: CatalogReader, token_id: int) -> HttpResponse:
    tokens.revoke_token(
        get_object_or_404(_managed_by(user_of(request)), pk=token_id), by=str(request.user)
    )
    return redirect("tokens")
