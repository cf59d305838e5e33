from itertools import chain

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from catalog.entities.describe import describe, describe_one
from catalog.errors import NotFoundError
from frontend.entities.header import entity_header
from frontend.impact.forms import question_in
from frontend.requests import Pager, checked, page_or_fragment
from lineage.graph.steps import Effect
from lineage.impact import downloads, rollup
from lineage.impact.answer import impact_of
from lineage.impact.wording import emptiness, section_title

_GROUPS_PER_PAGE = 50
_ROWS_PER_PAGE = 25
_COLUMNS_NAMED = 4


class GroupForm(forms.Form):
    group = forms.IntegerField()


def report(request: HttpRequest) -> HttpResponse:
    view, question = question_in(request)
    impact = impact_of(view, question)
    units = rollup.roll_up(impact)
    pager = Pager.of(request, len(units), _GROUPS_PER_PAGE)
    groups = rollup.describe_groups(impact, units[pager.rows], _COLUMNS_NAMED)
    first_hops = int((units.hops == 1).sum())
    context = {
        "impact": impact,
        "question": question,
        "starts": describe(view, question.entities),
        "summary": rollup.summarise(impact, units),
        "sections": [
            {
                "title": section_title(question, first_hop=first_hop),
                "is_first_hop": first_hop,
                "count": first_hops if first_hop else len(units) - first_hops,
                "groups": [group for group in groups if group.is_first_hop == first_hop],
            }
            for first_hop in (True, False)
        ],
        "pager": pager,
        "by_provider": rollup.shares_by_provider(impact, units),
        "by_type": rollup.shares_by_type(impact, units),
        "effects": [
            (e.word, not question.effects or e in question.effects) for e in reversed(Effect)
        ],
        "emptiness": None if impact.total else emptiness(impact),
    }
    if len(question.entities) == 1:
        context |= entity_header(view, question.entities[0], "impact")
    return page_or_fragment(
        request, "frontend/impact/page.html", "frontend/impact/report.html", context
    )


def group(request: HttpRequest) -> HttpResponse:
    """The rows of one dataset or script, each with the path that explains it."""
    view, question = question_in(request)
    unit = describe_one(view, checked(GroupForm, request.GET)["group"])
    impact = impact_of(view, question)
    members = rollup.members_of(impact, unit.id)
    pager = Pager.of(request, len(members), _ROWS_PER_PAGE)
    shown = members[pager.rows]
    context = {
        "unit": unit,
        "question": question,
        "rows": zip(impact.rows(shown), impact.paths(shown), strict=True),
        "pager": pager,
    }
    return page_or_fragment(
        request, "frontend/impact/group.html", "frontend/impact/rows.html", context
    )


def download(request: HttpRequest, extension: str) -> HttpResponseBase:
    if extension != "csv":
        raise NotFoundError("There is no such download.")
    view, question = question_in(request)
    impact = impact_of(view, question)
    name = slugify(describe_one(view, question.entities[0]).name)[:80] or "impact"
    # The byte-order mark tells a spreadsheet that the file is UTF-8.
    return StreamingHttpResponse(
        chain(["\ufeff"], downloads.as_csv(impact)),
        content_type="text/csv; charset=utf-8",
        headers={
            "Content-Disposition": content_disposition_header(
                True, f"{name}-{question.direction}.csv"
            )
        },
    )
