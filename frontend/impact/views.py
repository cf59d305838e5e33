from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from catalog.entity import EntityInfo
from catalog.errors import NotFoundError
from catalog.read.names import UnclearNameError
from catalog.read.reader import CatalogReader
from catalog.read.search.facets import FACETS
from catalog.vocabulary import Effect
from frontend.entities.header import entity_header
from frontend.impact.forms import impact_in, saved_report_in
from frontend.requests import Pager, checked, page_or_fragment, view_of, with_parameters
from lineage.flows.terms import terms_of
from lineage.impact import rollup
from lineage.impact.answer import Impact
from lineage.impact.downloads import DOWNLOADS
from lineage.impact.messages import emptiness, section_title
from lineage.impact.paths import connection
from lineage.tags.entity_tags import entity_tags_of

_GROUPS_PER_PAGE = 50
_ROWS_PER_PAGE = 25
_COLUMNS_NAMED = 3
_TERMS_SHOWN = 20


class GroupForm(forms.Form):
    group = forms.IntegerField()


def report(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    impact, saved = impact_in(request), saved_report_in(request)
    reader, question = impact.reader, impact.question
    today = view_of(request) if saved else reader
    units = rollup.roll_up(impact)
    pager = Pager.of(request, len(units), _GROUPS_PER_PAGE)
    summary = rollup.summarise(impact, units)
    terms = terms_of(reader, impact.reached.entity)
    shares = {name: FACETS[name].counts(reader, units.entity) for name in ("provider", "type")}
    context = {
        "impact": impact,
        "question": question,
        "saved": saved,
        "latest": today.revision,
        "still_there": today.named[list(question.entities)].all(),
        "starts": reader.describe(question.entities),
        "summary": summary,
        "sections": _sections(impact, units, pager),
        "pager": pager,
        "facets": [
            _facet(request, impact, name, counts, linked=not saved)
            for name, counts in (shares | {"owner": summary.owners}).items()
        ],
        "terms": reader.describe(terms[:_TERMS_SHOWN]),
        "more_terms": max(0, len(terms) - _TERMS_SHOWN),
        "effects": [
            (e.word, not question.effects or e in question.effects) for e in reversed(Effect)
        ],
        "downloads": DOWNLOADS,
        "emptiness": None if impact.total else emptiness(impact),
    }
    if len(question.entities) == 1 and not saved:
        context |= entity_header(reader, question.entities[0], "impact")
    return page_or_fragment(
        request, "frontend/impact/page.html", "frontend/impact/report.html", context
    )


def _sections(impact: Impact, units: rollup.Units, pager: Pager) -> list[dict[str, Any]]:
    groups = rollup.describe_groups(impact, units[pager.rows], _COLUMNS_NAMED)
    marks = entity_tags_of(impact.reader).marks(units.entity[pager.rows])
    return [
        {
            "title": section_title(impact.question, first_hop=first_hop),
            "is_first_hop": first_hop,
            "count": int(((units.hops == 1) == first_hop).sum()),
            "groups": [
                (group, marks[group.entity.id])
                for group in groups
                if group.is_first_hop == first_hop
            ],
        }
        for first_hop in (True, False)
    ]


def _facet(
    request: HttpRequest, impact: Impact, name: str, counts: list[tuple[str, int]], *, linked: bool
) -> dict[str, Any]:
    chosen = name in impact.question.facets

    def link(label: str) -> str:
        return with_parameters(request, page=None, **{name: None if chosen else label})

    return {
        "title": "Owners to tell"
        if name == "owner" and not impact.question.upstream
        else name.capitalize(),
        "chosen": chosen,
        "shares": [(label, count, link(label) if linked else "") for label, count in counts],
    }


def group(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    """The rows of one dataset or script, each with the path that explains it."""
    impact = impact_in(request)
    unit = impact.reader.describe_one(checked(GroupForm, request.GET)["group"])
    members = rollup.members_of(impact, unit.id)
    pager = Pager.of(request, len(members), _ROWS_PER_PAGE)
    shown = members[pager.rows]
    context = {
        "unit": unit,
        "question": impact.question,
        "rows": zip(
            impact.rows(shown),
            impact.paths(shown),
            entity_tags_of(impact.reader).marks(shown.entity).values(),
            strict=True,
        ),
        "pager": pager,
    }
    return page_or_fragment(
        request, "frontend/impact/group.html", "frontend/impact/rows.html", context
    )


def download(request: HttpRequest, reader: CatalogReader, extension: str) -> HttpResponseBase:
    if extension not in DOWNLOADS:
        raise NotFoundError("There is no such download.")
    impact, kind = impact_in(request), DOWNLOADS[extension]
    start = impact.reader.describe_one(impact.question.entities[0])
    name = f"{slugify(start.name)[:80] or 'impact'}-{impact.question.direction}.{extension}"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(
        kind.write(impact), content_type=kind.content_type, headers=headers
    )


def paths(request: HttpRequest, reader: CatalogReader) -> HttpResponse:
    typed = {end: request.GET.get(end, "") for end in ("from", "to")}
    context: dict[str, Any] = {"typed": typed}
    ends: dict[str, EntityInfo] = {}
    unclear = {}
    for end, name in typed.items():
        try:
            ends |= {end: reader.describe_one(reader.resolve(name))} if name else {}
        except UnclearNameError as error:
            choices = [(c, with_parameters(request, **{end: c.path})) for c in error.candidates]
            unclear[end] = (error.headline, choices)
    if len(ends) == 2:
        found = connection(reader, ends["from"].id, ends["to"].id)
        pager = Pager.of(request, len(found.between), _GROUPS_PER_PAGE)
        context |= {
            "found": found,
            "between": reader.describe(found.between[pager.rows]),
            "pager": pager,
            "other_way": with_parameters(request, **{"from": typed["to"], "to": typed["from"]}),
        }
    return render(
        request, "frontend/impact/paths.html", context | {"ends": ends, "unclear": unclear}
    )
