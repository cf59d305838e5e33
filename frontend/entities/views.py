import numpy as np
from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from catalog.access.storage import security_path, units_by_provider
from catalog.editing.properties import written_by_hand
from catalog.entities import browsing
from catalog.entities.describe import describe
from catalog.entities.naming import resolve
from catalog.entities.properties import facts_of, who_says_so
from catalog.errors import NotFoundError
from catalog.types.tree import TypeTree
from catalog.types.values import Attribute
from catalog.vocabulary import DESCRIPTION, SOURCE_CODE
from frontend.entities.header import entity_header
from frontend.entities.highlighting import highlighted
from frontend.lake.deliveries import latest_deliveries
from frontend.requests import Pager, checked, page_or_fragment, view_of
from lineage.terms import members_of, terms_by_entity

_CHILDREN_PER_PAGE = 100


class GoForm(forms.Form):
    to = forms.CharField(strip=False)


def providers(request: HttpRequest) -> HttpResponse:
    context = {"providers": browsing.providers(view_of(request))}
    return render(request, "frontend/entities/providers.html", context)


def go(request: HttpRequest) -> HttpResponse:
    return redirect("lineage", resolve(view_of(request), checked(GoForm, request.GET)["to"]))


def overview(request: HttpRequest, entity_id: int) -> HttpResponse:
    view = view_of(request)
    context = entity_header(view, entity_id, "overview")
    children = browsing.ordered_children(view, entity_id, request.GET.get("filter", ""))
    pager = Pager.of(request, len(children), _CHILDREN_PER_PAGE)
    facts = facts_of(view, children[pager.rows])
    terms = terms_by_entity(view, np.append(children[pager.rows], entity_id))
    members = members_of(view, entity_id)
    marks = context["tagging"].marks(children[pager.rows])
    definitions, values = (
        TypeTree().attributes_of(int(view.state.type[entity_id])),
        context["facts"].values,
    )
    elsewhere = {SOURCE_CODE, *(definition.name for definition in definitions)}
    context |= {
        "attributes": [
            Attribute.of(d, values.get(d.name, []))
            for d in definitions
            if d.shown and (d.name in values or d.is_custom or d.required)
        ],
        "security_path": security_path(context["entity"], units_by_provider()),
        "has_marks": any(marks.values()),
        "terms": terms.pop(entity_id),
        "has_terms": any(terms.values()),
        "meanings": describe(view, members[:_CHILDREN_PER_PAGE]),
        "more_meanings": len(members[_CHILDREN_PER_PAGE:]),
        "child_count": len(view.children(entity_id)),
        "children": [
            (child, facts[child.id], terms[child.id], marks[child.id])
            for child in describe(view, children[pager.rows])
        ],
        "has_descriptions": any(found.description for found in facts.values()),
        "pager": pager,
        "properties": sorted(
            (name, given)
            for name, given in values.items()
            if name not in elsewhere and given != [context["facts"].description]
        ),
        "is_markdown": DESCRIPTION in written_by_hand(view, entity_id),
        "sources": who_says_so(view, entity_id),
    }
    context |= latest_deliveries(view, entity_id) if context["is_in_lake"] else {}
    page, fragment = "frontend/entities/overview.html", "frontend/entities/children.html"
    return page_or_fragment(request, page, fragment, context)


def code(request: HttpRequest, entity_id: int) -> HttpResponse:
    context = entity_header(view_of(request), entity_id, "code")
    if not context["facts"].source_code:
        raise NotFoundError("There is no source code to show for this entity.")
    context["code"] = highlighted(context["entity"].name, context["facts"].source_code)
    return render(request, "frontend/entities/code.html", context)
