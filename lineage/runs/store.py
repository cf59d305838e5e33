"""Merges events into their runs, so that neither repeats nor their order change the result."""

import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, lru_cache
from typing import Any, NamedTuple

from django.db.models import Max, Min, Q, QuerySet
from pydantic import TypeAdapter

from catalog.arrays import ints
from catalog.database.bulk import among
from catalog.database.lock import write_lock
from catalog.models import EventSubject, Observation, OperationList, Run
from catalog.vocabulary import RunState
from lineage.formats.runs.events import is_job_facet, is_self_contained
from lineage.formats.runs.facets import lineage_in_facets
from lineage.formats.runs.observations import DatasetRef, Facets, ObservedLineage, RunEvent
from lineage.formats.runs.operations import Operations
from lineage.formats.runs.recordings import OPERATIONS, lineage_in_operations

TimedFacets = dict[str, list[Any]]  # each facet as [its event's time, its event's state, value]

_STATES_THAT_WROTE = (RunState.RUNNING, RunState.COMPLETE)
_ERROR = "error"  # a run's error is merged as one more facet
_RUNS_PRUNED_AT_ONCE = 5_000


class _Span(NamedTuple):
    """When some runs began, when they were last heard of, and when they last wrote."""

    first_at: datetime | None
    last_at: datetime | None
    wrote_at: datetime | None

    def including(self, other: "_Span") -> "_Span":
        return _Span(
            first_at=min(filter(None, [self.first_at, other.first_at]), default=None),
            last_at=max(filter(None, [self.last_at, other.last_at]), default=None),
            wrote_at=max(filter(None, [self.wrote_at, other.wrote_at]), default=None),
        )


@dataclass(frozen=True)
class StoredEvents:
    """The subject of some events that were just stored, and what it was like before them."""

    subject: EventSubject
    facets_before: TimedFacets
    # Each observation that they touched, by its id. One that they made was None.
    observations_before: dict[int, Observation | None] = field(default_factory=dict)

    def touched(self) -> QuerySet[Observation]:
        """Those observations as they are now. One that no run shows any longer is gone."""
        return Observation.objects.filter(pk__in=among(ints(list(self.observations_before))))

    def observation_of(self, facets: Facets, time: datetime) -> Observation:
        observation, is_new = _observation_of(self.subject, facets, time)
        self.observations_before.setdefault(observation.pk, None if is_new else observation)
        return observation


def by_subject(events: Iterable[RunEvent]) -> list[list[RunEvent]]:
    groups = defaultdict(list)
    for event in events:
        groups[event.subject].append(event)
    return list(groups.values())


def store_events(events: list[RunEvent]) -> StoredEvents:
    """Store events that all have one subject. Call it under the write lock."""
    subject = subject_of(events[0].subject)
    stored = StoredEvents(subject, dict(subject.facets))
    by_run = defaultdict(list)
    for event in events:
        job_facets = {key: value for key, value in event.facets.items() if is_job_facet(key)}
        _merge_facets(subject.facets, job_facets, event)
        if not event.run or is_self_contained(event):
            observation = stored.observation_of(event.facets, event.time)
            _extend(observation, _Span(event.time, event.time, event.time), keep=True)
        if event.run:
            by_run[event.run].append(event)
        else:
            _merge_facets(subject.details, event.details, event)
    subject.save(update_fields=["facets", "details"])

    for key, run_events in by_run.items():
        run = subject.runs.filter(key=key).first()
        if run is None:
            time = run_events[0].time
            run = Run(subject=subject, key=key, first_at=time, last_at=time)
        _update_run(run, run_events, stored)
    return stored


def prune_runs(before: datetime) -> int:
    """Delete the runs last heard of before then, and count them. Their lineage and times stay."""
    pruned = 0
    while True:
        with write_lock():  # a little at a time, so that other writers get their turn
            old = Run.objects.filter(last_at__lt=before)
            ids = list(old.order_by("id").values_list("id", flat=True)[:_RUNS_PRUNED_AT_ONCE])
            if not ids:
                return pruned
            runs = old.filter(id__lte=ids[-1])
            observations = Observation.objects.filter(pk__in=runs.values("observation"))
            for observation in observations.defer("lineage"):
                _extend(observation, _span_of(runs.filter(observation=observation)), keep=True)
            pruned += runs.delete()[0]


def subject_of(ref: DatasetRef) -> EventSubject:
    """The row of a job or a dataset, which is made if it is new."""
    subject, _ = EventSubject.objects.get_or_create(
        key=digest_of(ref),
        defaults={"namespace": ref.namespace, "name": ref.name, "is_job": ref.is_job},
    )
    return subject


def ref_of(subject: EventSubject) -> DatasetRef:
    return DatasetRef(subject.namespace, subject.name, is_job=subject.is_job)


def lineage_of(observation: Observation) -> ObservedLineage:
    return _lineage_adapter().validate_python(observation.lineage)


def without_times(facets: TimedFacets) -> Facets:
    return {key: value for key, (_, _, value) in facets.items() if key != _ERROR}


def error_in(facets: TimedFacets) -> str:
    return str(facets.get(_ERROR, [""])[-1])


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _merge_facets(stored: TimedFacets, facets: Facets, event: RunEvent) -> None:
    """Keep each facet's latest value. Between equal times the state decides, then the digest."""
    order = [event.time.timestamp(), int(event.state)]
    for key, value in facets.items():
        *stored_order, stored_value = stored.get(key) or [-math.inf, 0, None]
        if order == stored_order:
            wins = value != stored_value and digest_of(value) > digest_of(stored_value)
        else:
            wins = order > stored_order
        if wins:
            stored[key] = [*order, value]


def _update_run(run: Run, events: list[RunEvent], stored: StoredEvents) -> None:
    former_observation = run.observation_id if run.pk else None
    if former_observation:
        stored.observations_before.setdefault(former_observation, run.observation)
    had_written = run.state in _STATES_THAT_WROTE
    for event in events:
        _merge_event(run, event)
    run.error = error_in(run.facets)
    facets = {} if is_self_contained(events[0]) else without_times(run.facets)
    run.observation = stored.observation_of(facets, run.first_at)
    run.facets.pop(OPERATIONS, None)  # the list is stored once, and comes whole each time
    run.save()

    has_written = run.state in _STATES_THAT_WROTE
    _extend(run.observation, _Span(run.first_at, run.last_at, run.last_at if has_written else None))
    has_moved = former_observation != run.observation_id
    if former_observation and (has_moved or (had_written and not has_written)):
        recompute_span(Observation.objects.get(pk=former_observation))


def _merge_event(run: Run, event: RunEvent) -> None:
    _merge_facets(run.facets, event.facets, event)
    _merge_facets(run.details, event.details, event)
    if event.error:
        _merge_facets(run.facets, {_ERROR: event.error}, event)
    run.first_at = min(run.first_at, event.time)
    run.last_at = max(run.last_at, event.time)
    run.parent_key = max(run.parent_key, event.parent_run)
    stored_rank = _state_rank(RunState(run.state), run.state_at or event.time)
    if _state_rank(event.state, event.time) > stored_rank:
        run.state = event.state
        run.state_at = event.time


def _state_rank(state: RunState, time: datetime) -> tuple[int, datetime, int]:
    """Rank a run's states: an ending beats any other state, and the later of two endings wins."""
    return min(state, RunState.COMPLETE), time, state


def _observation_of(
    subject: EventSubject, facets: Facets, time: datetime
) -> tuple[Observation, bool]:
    """The row that holds the lineage of these facets, and whether it had to be made."""
    digest, lineage = _dump_lineage(ref_of(subject), json.dumps(facets, sort_keys=True))
    if found := subject.observations.filter(digest=digest).first():
        return found, False
    operation_list = None
    if lineage["operations"]:
        operation_list, _ = OperationList.objects.get_or_create(
            fingerprint=lineage["operations"], defaults={"operations": facets[OPERATIONS]}
        )
    made = subject.observations.create(
        digest=digest, lineage=lineage, operations=operation_list, first_at=time, last_at=time
    )
    return made, True


@lru_cache(maxsize=128)
def _dump_lineage(subject: DatasetRef, facets_json: str) -> tuple[str, dict[str, Any]]:
    """Work out the lineage of these facets, and return its digest and its stored form."""
    facets = json.loads(facets_json)
    if OPERATIONS in facets:
        lineage = lineage_in_operations(subject, Operations.load(facets[OPERATIONS]))
    else:
        lineage = lineage_in_facets(subject, facets)
    stored = _lineage_adapter().dump_python(lineage, mode="json", by_alias=True)
    return digest_of(stored), stored


@cache
def _lineage_adapter() -> TypeAdapter[ObservedLineage]:
    return TypeAdapter(ObservedLineage)


def _extend(observation: Observation, span: _Span, *, keep: bool = False) -> None:
    """Widen an observation's times. `keep` is for a span that no stored run will account for."""
    current = _Span(observation.first_at, observation.last_at, observation.wrote_at)
    changes = current.including(span)._asdict()
    if keep:
        kept = _kept_span(observation).including(span)
        changes["kept_first_at"] = kept.first_at
        changes["kept_last_at"] = kept.last_at
        changes["kept_wrote_at"] = kept.wrote_at
    Observation.objects.filter(pk=observation.pk).update(**changes)


def recompute_span(observation: Observation) -> None:
    """Set an observation's times anew after a run has changed, or delete it if none shows it."""
    span = _kept_span(observation).including(_span_of(observation.runs.all()))
    if span.first_at and span.last_at:
        Observation.objects.filter(pk=observation.pk).update(**span._asdict())
    else:
        observation.delete()


def _kept_span(observation: Observation) -> _Span:
    return _Span(observation.kept_first_at, observation.kept_last_at, observation.kept_wrote_at)


def _span_of(runs: QuerySet[Run]) -> _Span:
    times = runs.aggregate(
        first=Min("first_at"),
        last=Max("last_at"),
        wrote=Max("last_at", filter=Q(state__in=_STATES_THAT_WROTE)),
    )
    return _Span(times["first"], times["last"], times["wrote"])
