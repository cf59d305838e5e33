"""An entity's stored edges, adding one, and hiding one."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from catalog.read.reader import CatalogReader
from catalog.vocabulary import EdgeKind
from catalog.write.edges import EdgeRef, add_edge, remove_edge
from frontend.entities.header import entity_header
from frontend.forms import NameField, StyledForm
from frontend.pages import editor_of
from frontend.pagination import paginate
from frontend.requests import back, checked, view_of

_EDGES_PER_PAGE = 50
_KINDS = [
    ("DIRECT", "DIRECT: its values arrive there"),
    ("FILTER", "FILTER: it decides which rows arrive"),
    ("MAPS_TO", "MAPS_TO: a term and what it stands for"),
    ("PERSPECTIVE", "PERSPECTIVE: another way to group it"),
    ("RELATION", "RELATION: related, but nothing flows"),
]


class NewEdgeForm(StyledForm):
    start = NameField(label="From", help_text="A table or a column, such as customers.email.")
    end = NameField(label="To")
    kind = forms.ChoiceField(choices=_KINDS)
    expression = forms.CharField(required=False, help_text="How the value is made, if you know.")


class LinkForm(StyledForm):
    start = forms.IntegerField(widget=forms.HiddenInput)
    end = forms.IntegerField(widget=forms.HiddenInput)
    kind = forms.ChoiceField(choices=_KINDS, widget=forms.HiddenInput)
    reason = forms.CharField(required=False, label="Why is it wrong?")
    next = forms.CharField(required=False, widget=forms.HiddenInput)


def of_entity(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    context = entity_header(reader, entity_id, "edges")
    edges, unseen = reader.edges_at(entity_id)
    context |= {"page": paginate(request, edges, _EDGES_PER_PAGE), "unseen": unseen}
    return render(request, "frontend/editing/edges.html", context)


def add(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    reader, form, ends = view_of(request), NewEdgeForm.of(request), []
    for field in ("start", "end") if form.is_valid() else ():
        with form.showing_refusals(field):
            ends.append(reader.resolve(form.cleaned_data[field]))
    if form.is_valid():
        link = EdgeRef(ends[0], ends[1], EdgeKind[form.cleaned_data["kind"]])
        with form.showing_refusals():
            _tell(
                request,
                "Added the edge",
                add_edge(reader, link, editor_of(request), form.cleaned_data["expression"]),
            )
            return redirect("entity-edges", link.end)
    return form.page(
        request,
        "Add an edge",
        "For what no source found. It outlasts every import.",
        button="Add the edge",
    )


def hide(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    reader, given = view_of(request), checked(LinkForm, request.POST or request.GET)
    link = EdgeRef(given["start"], given["end"], EdgeKind[given["kind"]])
    if request.method == "POST":
        _tell(
            request,
            "Took the edge away",
            remove_edge(reader, link, editor_of(request), given["reason"]),
        )
        return back(request, "home")
    start, end = reader.describe_one(link.start), reader.describe_one(link.end)
    return LinkForm.of(request, {"next": request.headers.get("Referer", "/")}).page(
        request,
        f"Take away the edge from {start.label} to {end.label}?",
        "An imported edge is hidden, and stays so when its source comes again. "
        "You can show it again on the Edges tab.",
        button="Take it away",
    )


@require_POST
def show_again(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    given = checked(LinkForm, request.POST)
    link = EdgeRef(given["start"], given["end"], EdgeKind[given["kind"]])
    _tell(request, "The edge counts again", add_edge(view_of(request), link, editor_of(request)))
    return back(request, "home")


def _tell(request: HttpRequest, what: str, revision: int | None) -> None:
    messages.success(
        request, f"{what}, in revision {revision}." if revision else "It already was so."
    )
