"""Reads an impact question from a page's address, and writes one into an address."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse

from catalog.read.reader import CatalogReader
from catalog.vocabulary import Effect
from frontend.requests import IdsField, checked, number
from lineage.impact.answer import DIRECTIONS, Impact, ImpactQuestion, impact_of
from lineage.impact.models import SavedReport
from lineage.impact.saved import open_report

_FACET_NAMES = ("provider", "type", "owner")


class QuestionForm(forms.Form):
    entity = IdsField()
    direction = forms.ChoiceField(choices=[(word, word) for word in DIRECTIONS], required=False)
    depth = number(least=0)
    effect = forms.MultipleChoiceField(
        choices=[(word, word) for word in Effect.words()], required=False
    )
    provider = forms.CharField(required=False, strip=False)
    type = forms.CharField(required=False)
    owner = forms.CharField(required=False, strip=False)


class ReportForm(forms.Form):
    report = forms.UUIDField(required=False)


def requested_impact(
    request: HttpRequest, reader: CatalogReader
) -> tuple[Impact, SavedReport | None]:
    """The answer that the address asks for, and the saved report that it comes from, if any."""
    report_id = checked(ReportForm, request.GET)["report"]
    if report_id:
        report = get_object_or_404(SavedReport, pk=report_id)
        return open_report(reader, report), report
    return impact_of(reader, _requested_question(request)), None


def _requested_question(request: HttpRequest) -> ImpactQuestion:
    given = checked(QuestionForm, request.GET)
    return ImpactQuestion(
        entities=given["entity"],
        upstream=given["direction"] == "upstream",
        depth=given["depth"],
        effects=tuple(map(Effect.from_word, given["effect"])),
        facets={name: given[name] for name in _FACET_NAMES if given[name]},
    )


def question_url(question: ImpactQuestion) -> str:
    """The address of the page that answers the question."""
    parameters: dict[str, Any] = {
        "entity": question.entities,
        "direction": question.direction,
        **question.facets,
        "effect": [effect.word for effect in question.effects],
    }
    if question.depth is not None:
        parameters["depth"] = question.depth
    return f"{reverse('impact')}?{urlencode(parameters, doseq=True)}"
