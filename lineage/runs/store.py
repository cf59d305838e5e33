"""Adding reports to their runs, in a way that repeats and disorder cannot change."""

import hashlib
import json
from collections import defaultdict
from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from django.db.models import Max, Min, Q, QuerySet
from pydantic import TypeAdapter

from catalog.database.lock import write_lock
from catalog.models import OperationList, Reporter, Run, Sighting
from catalog.vocabulary import RunState
from lineage.formats.runs.events import stands_alone
from lineage.formats.runs.facets import is_of_job, seen_in_events
from lineage.formats.runs.observations import DatasetRef, ObservedLineage, RunEvent
from lineage.formats.runs.operations import Operations
from lineage.formats.runs.recordings import OPERATIONS, seen_in_operations

Timed = dict[str, list[Any]]  # each fact as [time, state, value]
Span = tuple[datetime | None, datetime | None, datetime | None]  # first, last, and last written

_WROTE = (RunState.RUNNING, RunState.COMPLETE)
_ERROR = "error"
_PRUNED_AT_ONCE = 5_000


@cache
def seen_as_json() -> TypeAdapter[ObservedLineage]:
    return TypeAdapter(ObservedLineage)


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def spot_of(reporter: Reporter) -> DatasetRef:
    return DatasetRef(reporter.namespace, reporter.name, is_job=reporter.is_job)


def values_of(facts: Timed) -> dict[str, Any]:
    return {key: value for key, (_, _, value) in facts.items() if key != _ERROR}


def record(reports: list[RunEvent]) -> Reporter:
    """They are all of one reporter. Call it under the write lock."""
    spot = reports[0].reporter
    names = {"namespace": spot.namespace, "name": spot.name, "is_job": spot.is_job}
    reporter, _ = Reporter.objects.get_or_create(key=digest_of(spot), defaults=names)
    by_run = defaultdict(list)
    for report in reports:
        _add_facts(reporter.facts, report, {k: v for k, v in report.facts.items() if is_of_job(k)})
        if not report.run or stands_alone(report):
            moment = report.time
            _widen(
                _sighting(reporter, report.facts, moment), (moment, moment, moment), is_kept=True
            )
        if report.run:
            by_run[report.run].append(report)
    reporter.save(update_fields=["facts"])
    for key, own in by_run.items():
        run = reporter.runs.filter(key=key).first()
        _record_run(
            run or Run(reporter=reporter, key=key, first_at=own[0].time, last_at=own[0].time), own
        )
    return reporter


def _add_facts(known: Timed, report: RunEvent, facts: dict[str, Any]) -> None:
    when = [report.time.timestamp(), int(report.state)]
    for key, value in facts.items():
        *earlier, other = known.get(key) or [float("-inf"), 0, None]
        if when > earlier or (
            when == earlier and value != other and digest_of(value) > digest_of(other)
        ):
            known[key] = [*when, value]


def _record_run(run: Run, reports: list[RunEvent]) -> None:
    before, had_written, facts = run.pk and run.sighting_id, run.state in _WROTE, run.facts
    for report in reports:
        _add_facts(facts, report, report.facts | ({_ERROR: report.error} if report.error else {}))
        run.first_at, run.last_at = min(run.first_at, report.time), max(run.last_at, report.time)
        run.parent_key = max(run.parent_key, report.parent_run)
        if _rank(report.state, report.time) > _rank(
            RunState(run.state), run.state_at or report.time
        ):
            run.state, run.state_at = report.state, report.time
    run.error = facts.get(_ERROR, [""])[-1]
    shown = {} if stands_alone(reports[0]) else values_of(facts)
    run.sighting = _sighting(run.reporter, shown, run.first_at)
    facts.pop(OPERATIONS, None)  # the list is stored once, and comes whole each time
    run.save()
    _widen(run.sighting, (run.first_at, run.last_at, run.last_at if run.state in _WROTE else None))
    if before and (before != run.sighting_id or (had_written and run.state not in _WROTE)):
        _measure_again(Sighting.objects.get(pk=before))


def _rank(state: RunState, time: datetime) -> tuple[int, datetime, int]:
    """An ending beats whatever else a run says, and of two endings the later stands."""
    return min(state, RunState.COMPLETE), time, state


def _sighting(reporter: Reporter, facts: dict[str, Any], time: datetime) -> Sighting:
    digest, seen = _seen(spot_of(reporter), json.dumps(facts, sort_keys=True))
    if found := reporter.sightings.defer("seen").filter(digest=digest).first():
        return found
    listed = None
    if seen["operations"]:
        content = {"operations": facts[OPERATIONS]}
        listed, _ = OperationList.objects.get_or_create(
            fingerprint=seen["operations"], defaults=content
        )
    return reporter.sightings.create(
        digest=digest, seen=seen, operations=listed, first_at=time, last_at=time
    )


@lru_cache(maxsize=128)
def _seen(reporter: DatasetRef, facts_as_text: str) -> tuple[str, dict[str, Any]]:
    facts = json.loads(facts_as_text)
    if OPERATIONS in facts:
        seen = seen_in_operations(reporter, Operations.from_json(facts[OPERATIONS]))
    else:
        seen = seen_in_events(reporter, facts)
    stored = seen_as_json().dump_python(seen, mode="json")
    return digest_of(stored), stored


def _joined(*spans: Span) -> Span:
    firsts, lasts, writes = (list(filter(None, times)) for times in zip(*spans, strict=True))
    return min(firsts, default=None), max(lasts, default=None), max(writes, default=None)


def _widen(sighting: Sighting, span: Span, *, is_kept: bool = False) -> None:
    changes: dict[str, datetime | None] = {}
    for prefix in ("", "kept_")[: 1 + is_kept]:
        names = [f"{prefix}{time}_at" for time in ("first", "last", "wrote")]
        first, last, wrote = (getattr(sighting, name) for name in names)
        changes |= dict(zip(names, _joined((first, last, wrote), span), strict=True))
    Sighting.objects.filter(pk=sighting.pk).update(**changes)


def _span_of(runs: QuerySet[Run]) -> Span:
    found = runs.aggregate(
        a=Min("first_at"), b=Max("last_at"), c=Max("last_at", filter=Q(state__in=_WROTE))
    )
    return found["a"], found["b"], found["c"]


def _measure_again(sighting: Sighting) -> None:
    kept = sighting.kept_first_at, sighting.kept_last_at, sighting.kept_wrote_at
    first, last, wrote = _joined(kept, _span_of(sighting.runs.all()))
    if first and last:
        Sighting.objects.filter(pk=sighting.pk).update(first_at=first, last_at=last, wrote_at=wrote)
    else:
        sighting.delete()


def prune_runs(before: datetime) -> int:
    """Their lineage stays, with its first and last sighting."""
    pruned = 0
    while True:
        with write_lock():  # a little at a time, so that other writers get their turn
            ids = Run.objects.filter(last_at__lt=before).order_by("id").values_list("id", flat=True)
            if not (chosen := list(ids[:_PRUNED_AT_ONCE])):
                return pruned
            old = Run.objects.filter(last_at__lt=before, id__lte=chosen[-1])
            for sighting in Sighting.objects.filter(pk__in=old.values("sighting")).defer("seen"):
                _widen(sighting, _span_of(old.filter(sighting=sighting)), is_kept=True)
            pruned += old.delete()[0]
