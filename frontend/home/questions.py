"""The questions that start from one entity's name."""

from collections.abc import Callable
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse

from catalog.read.names import UnclearNameError
from catalog.read.reader import CatalogReader
from frontend.requests import view_of


@dataclass(frozen=True)
class Question:
    title: str
    about: str
    subject: str
    button: str
    answer: Callable[[int], str]  # the address of the page that answers it


def _impact(entity: int) -> str:
    return f"{reverse('impact')}?entity={entity}"


QUESTIONS = {
    "change": Question(
        "Can I change this column?",
        "See what will fail, whose data is affected further on, and whom to tell.",
        "A column, such as customers.email",
        "Show the impact",
        _impact,
    ),
    "trace": Question(
        "Why is this number wrong?",
        "Walk upstream from a report's field, and read each expression on the way.",
        "A report's field, or a column",
        "Trace it",
        lambda entity: f"{reverse('lineage', args=[entity])}?hops=all",
    ),
    "retire": Question(
        "Can this table go?",
        "Learn whether anything reads it, or whether no lineage was collected for it.",
        "A table, a view or a file",
        "Show its readers",
        _impact,
    ),
}


def ask(request: HttpRequest, reader: CatalogReader, question: Question) -> HttpResponse:
    context: dict[str, object] = {"question": question}
    if (name := request.GET.get("name", "")).strip():
        try:
            return HttpResponseRedirect(question.answer(view_of(request).resolve(name)))
        except UnclearNameError as error:
            offers = [(entity, question.answer(entity.id)) for entity in error.candidates]
            context |= {"doubt": error.headline, "offers": offers}
    return render(request, "frontend/question.html", context)
