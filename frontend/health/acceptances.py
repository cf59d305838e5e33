"""The pages on which a steward accepts a gap, and withdraws that."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from catalog import limits
from catalog.read.reader import CatalogReader
from catalog.words import pluralise
from catalog.write.gaps import accept_gaps, require_may_accept, withdraw_acceptances
from frontend.forms import StyledForm, text_area
from frontend.pages import editor_of
from frontend.requests import back, checked
from lineage.health.gap_checks import gap_with_key


class KeyForm(forms.Form):
    key = forms.CharField()


class AcceptanceForm(StyledForm):
    reason = forms.CharField(
        label="Why does it do no harm?", max_length=limits.REASON_LENGTH, widget=text_area(3)
    )
    next = forms.CharField(required=False, widget=forms.HiddenInput)


def accept(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    require_may_accept(reader)
    key = checked(KeyForm, request.GET)["key"]
    finding, other_keys = gap_with_key(reader, entity_id, key)
    form = AcceptanceForm.of(request, {"next": request.headers.get("Referer", "")})
    if other_keys:
        label = f"Also accept its {pluralise(len(other_keys), 'other open gap')}"
        form.add_fields({"others": forms.BooleanField(required=False, label=label)})
    if form.is_valid():
        keys = [key, *other_keys] if form.cleaned_data.get("others") else [key]
        with form.showing_errors("reason"):
            reason = form.cleaned_data["reason"]
            revision = accept_gaps(reader, entity_id, keys, reason, editor_of(request))
            done = f"Accepted {pluralise(len(keys), 'gap')}, in revision {revision}."
            messages.success(request, done if revision else "It already was so.")
            return back(request, "health")
    context = {"form": form, "finding": finding, "gap": finding.gap}
    return render(request, "frontend/health/accept.html", context)


@require_POST
def withdraw(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    key = checked(KeyForm, request.POST)["key"]
    revision = withdraw_acceptances(reader, entity_id, [key], editor_of(request))
    messages.success(request, f"Withdrew the acceptance, in revision {revision}.")
    return back(request, "health")
