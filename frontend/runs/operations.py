"""A dataset's fields, and the recorded operations that made and used each."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from catalog.read.reader import CatalogReader
from frontend.entities.header import entity_header
from frontend.requests import view_of
from lineage.formats.runs.observations import DatasetRef
from lineage.runs.fields import FieldHistory, FieldSummary, in_steps
from lineage.runs.periods import Period

_PERIODS = {"now-1d": "The last day", "now-7d": "7 days", "now-30d": "30 days", "0": "Any time"}


def operations(request: HttpRequest, reader: CatalogReader, entity_id: int) -> HttpResponse:
    reader, given = view_of(request), request.GET
    start, end, chosen = given.get("start") or "0", given.get("end") or "now+1d", given.get("field")
    reader.require_visible([entity_id])
    history = FieldHistory(reader, entity_id, Period.of(start, end))

    def linked(spots: set[DatasetRef]) -> list[tuple[DatasetRef, int]]:
        return [(spot, history.entity_at(spot.whole)) for spot in sorted(spots)]

    summaries = {name: history.fields.get(name, FieldSummary()) for name in history.all_names()}
    context: dict[str, Any] = {
        "rows": [
            (name, s, linked(s.sources), linked(s.destinations)) for name, s in summaries.items()
        ],
        "history": history,
        "periods": _PERIODS,
        "start": start,
        "end": end,
        "chosen": chosen,
        "drawings": [
            (title, recorded.programs, in_steps(steps), {step.name for step in steps})
            for title, incoming in (("How it is made", True), ("Where it goes", False))
            for recorded in history.lists
            if chosen and (steps := recorded.steps(chosen, incoming=incoming))
        ],
    }
    return render(
        request, "frontend/runs/operations.html", context | entity_header(reader, entity_id, "runs")
    )
