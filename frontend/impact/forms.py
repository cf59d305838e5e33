from django import forms
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from catalog.vocabulary import Effect
from frontend.pages import user_of
from frontend.requests import IdsField, checked, number, view_of
from lineage.impact.answer import Impact, ImpactQuestion, impact_of
from lineage.impact.models import SavedReport
from lineage.impact.saved import open_report

FACETS = ("provider", "type", "owner")


class QuestionForm(forms.Form):
    entity = IdsField()
    direction = forms.ChoiceField(
        choices=[(word, word) for word in ("downstream", "upstream")], required=False
    )
    depth = number(least=0)
    effect = forms.MultipleChoiceField(choices=[(w, w) for w in Effect.words()], required=False)
    provider = forms.CharField(required=False, strip=False)
    type = forms.CharField(required=False)
    owner = forms.CharField(required=False, strip=False)


class ReportForm(forms.Form):
    report = forms.UUIDField(required=False)


def saved_report_in(request: HttpRequest) -> SavedReport | None:
    report_id = checked(ReportForm, request.GET)["report"]
    return get_object_or_404(SavedReport, pk=report_id) if report_id else None


def impact_in(request: HttpRequest) -> Impact:
    """A saved report's answer if the address names one, else that of the question in it."""
    if saved := saved_report_in(request):
        return open_report(saved, user_of(request))
    given = checked(QuestionForm, request.GET)
    question = ImpactQuestion(
        entities=given["entity"],
        upstream=given["direction"] == "upstream",
        depth=given["depth"],
        effects=tuple(map(Effect.from_word, given["effect"])),
        facets={name: given[name] for name in FACETS if given[name]},
    )
    return impact_of(view_of(request), question)
