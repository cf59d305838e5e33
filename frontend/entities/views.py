import numpy as np
from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from catalog.errors import NotFoundError
from catalog.read.reader import CatalogReader
from catalog.read.storage_units import security_path, storage_units_by_provider
from catalog.types.tree import TypeTree
from catalog.types.values import Attribute
from catalog.vocabulary import DESCRIPTION, SOURCE_CODE
from frontend.entities.header import entity_header
from frontend.entities.source_code import highlighted
from frontend.lake.assets import latest_deliveries
from frontend.requests import Pager, checked, page_or_fragment, view_of
from lineage.flows.terms import members_of, terms_by_entity

_CHILDREN_PER_PAGE = 100


class GoForm(forms.Form):
    to = forms.CharField(strip=False)


def providers(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    context = {"providers": view_of(request).providers()}
    return render(request, "frontend/entities/providers.html", context)


def go(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    return redirect("lineage", view_of(request).resolve(checked(GoForm, request.GET)["to"]))


def overview(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    context = entity_header(reader, entity_id, "overview")
    children = reader.ordered_children(entity_id, request.GET.get("filter", ""))
    pager = Pager.of(request, len(children), _CHILDREN_PER_PAGE)
    facts = reader.properties(children[pager.rows])
    terms = terms_by_entity(reader, np.append(children[pager.rows], entity_id))
    members = members_of(reader, entity_id)
    marks = context["tagging"].marks(children[pager.rows])
    definitions, values = (
        TypeTree().attributes_of(int(reader.state.type[entity_id])),
        context["facts"].values,
    )
    elsewhere = {SOURCE_CODE, *(definition.name for definition in definitions)}
    context |= {
        "attributes": [
            Attribute.of(d, values.get(d.name, []))
            for d in definitions
            if d.shown and (d.name in values or d.is_custom or d.required)
        ],
        "security_path": security_path(context["entity"], storage_units_by_provider()),
        "has_marks": any(marks.values()),
        "terms": terms.pop(entity_id),
        "has_terms": any(terms.values()),
        "meanings": reader.describe(members[:_CHILDREN_PER_PAGE]),
        "more_meanings": len(members[_CHILDREN_PER_PAGE:]),
        "child_count": len(reader.children(entity_id)),
        "children": [
            (child, facts[child.id], terms[child.id], marks[child.id])
            for child in reader.describe(children[pager.rows])
        ],
        "has_descriptions": any(found.description for found in facts.values()),
        "pager": pager,
        "properties": sorted(
            (name, given)
            for name, given in values.items()
            if name not in elsewhere and given != [context["facts"].description]
        ),
        "is_markdown": DESCRIPTION in reader.written_by_hand(entity_id),
        "sources": reader.attributions(entity_id),
    }
    context |= latest_deliveries(reader, entity_id) if context["is_in_lake"] else {}
    page, fragment = "frontend/entities/overview.html", "frontend/entities/children.html"
    return page_or_fragment(request, page, fragment, context)


def code(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    context = entity_header(view_of(request), entity_id, "code")
    if not context["facts"].source_code:
        raise NotFoundError("There is no source code to show for this entity.")
    context["code"] = highlighted(context["entity"].name, context["facts"].source_code)
    return render(request, "frontend/entities/code.html", context)
