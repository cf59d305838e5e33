from typing import Any

from django import forms
from django.http import HttpRequest

from catalog.access.gate import View
from frontend.requests import checked, number, view_of
from lineage.graph.steps import Effect
from lineage.impact.answer import Question


class IdsField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> tuple[int, ...]:
        return tuple(dict.fromkeys(filter(None, map(number().clean, value or ()))))


class QuestionForm(forms.Form):
    entity = IdsField()
    direction = forms.ChoiceField(
        choices=[(word, word) for word in ("downstream", "upstream")], required=False
    )
    depth = number(least=0)
    effect = forms.MultipleChoiceField(choices=[(w, w) for w in Effect.words()], required=False)
    provider = number()
    type = forms.CharField(required=False)
    at = number()


def question_in(request: HttpRequest) -> tuple[View, Question]:
    given = checked(QuestionForm, request.GET)
    question = Question(
        entities=given["entity"],
        upstream=given["direction"] == "upstream",
        depth=given["depth"],
        effects=tuple(map(Effect.from_word, given["effect"])),
        provider=given["provider"],
        type=given["type"] or None,
    )
    return view_of(request, given["at"]), question
