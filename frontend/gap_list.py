"""An answer's gaps as pages show them: the first few beside the answer, and all on a page."""

from dataclasses import dataclass, replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from catalog.read.gaps.answers import GapInfo, Gaps
from catalog.read.reader import CatalogReader
from catalog.write.gaps import may_accept_gaps
from frontend.pagination import paginate
from frontend.past import is_in_past
from lineage.gaps.sheet import notes_on

_GAPS_SHOWN = 3
_GAPS_PER_PAGE = 50


@dataclass(frozen=True)
class GapList:
    """What `parts/gaps.html` shows."""

    rows: list[GapInfo]
    total: int  # of those that the user may see
    open: int  # whether or not the user may see them
    more: int  # how many more `all_url` lists
    notes: list[str]  # on the gaps that are only counted
    all_url: str  # of a page that lists all, if there is one


def gap_list(gaps: Gaps, all_url: str = "", most: int = _GAPS_SHOWN) -> GapList:
    rows = gaps.rows[:most]
    return GapList(
        rows=rows,
        total=gaps.total,
        open=gaps.total + gaps.hidden,
        more=gaps.total - len(rows),
        notes=notes_on(gaps),
        all_url=all_url,
    )


def gaps_page(
    request: HttpRequest, reader: CatalogReader, gaps: Gaps, context: dict[str, Any]
) -> HttpResponse:
    """The page that lists all. `context` has a `title`, and an entity's header or a `back_url`."""
    page = paginate(request, gaps.rows, _GAPS_PER_PAGE)
    listed = replace(gap_list(gaps, most=0), rows=list(page), more=0)
    may_accept = may_accept_gaps(reader) and not is_in_past(request)
    context = context | {"page": page, "gaps": listed, "offers_to_accept": may_accept}
    return render(request, "frontend/gaps.html", context)
