"""Saves what is stored of a job's runs before a file of events changes it, and puts it back.

Runs are plain rows, so undoing revisions leaves them as they are. Unless they go too, the job's
next event would claim all the undone lineage again.
"""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict

from catalog.models import EventSubject, Observation, Run
from lineage.formats.runs.observations import DatasetRef, RunEvent
from lineage.runs.store import (
    StoredEvents,
    TimedFacets,
    digest_of,
    error_in,
    recompute_span,
    store_events,
    subject_of,
)

_KEYS_AT_ONCE = 500


class _Saved(BaseModel):
    model_config = ConfigDict(from_attributes=True, defer_build=True)


class _SavedObservation(_Saved):
    digest: str
    lineage: dict[str, Any]
    operations_id: int | None
    first_at: datetime
    last_at: datetime
    wrote_at: datetime | None
    kept_first_at: datetime | None
    kept_last_at: datetime | None
    kept_wrote_at: datetime | None


class _SavedRun(_Saved):
    observation: _SavedObservation
    facets: TimedFacets
    details: TimedFacets
    state: int
    state_at: datetime | None
    first_at: datetime
    last_at: datetime
    parent_key: str


class Savepoint(_Saved):
    """One subject as it was, with the rows that some events touch. None is a row that was not."""

    subject: DatasetRef
    entity: int | None
    facets: TimedFacets
    details: TimedFacets
    runs: dict[str, _SavedRun | None]
    observations: dict[str, _SavedObservation | None]  # by their digests
    until: datetime  # the last of those events. What is later came from elsewhere, and stays.


def store_with_savepoint(events: list[RunEvent]) -> tuple[StoredEvents, Savepoint]:
    run_keys = {event.run for event in events if event.run}
    savepoint = _save(events[0].subject, run_keys, [], max(event.time for event in events))
    stored = store_events(events)
    for before in filter(None, stored.observations_before.values()):
        savepoint.observations[before.digest] = _SavedObservation.model_validate(before)
    for digest in stored.touched().values_list("digest", flat=True):
        savepoint.observations.setdefault(digest, None)
    return stored, savepoint


def restore(savepoint: Savepoint) -> tuple[EventSubject | None, Savepoint]:
    """Put the saved rows back. Return the subject, if any of it is left, and the way back."""
    inverse = _save(savepoint.subject, savepoint.runs, savepoint.observations, savepoint.until)
    subject = subject_of(savepoint.subject)
    subject.facets = savepoint.facets | _later(subject.facets, savepoint.until)
    subject.details = savepoint.details | _later(subject.details, savepoint.until)
    subject.entity_id = subject.entity_id or savepoint.entity
    subject.synced_version = ""
    subject.save()

    for digest, saved in savepoint.observations.items():
        _restore_observation(subject, digest, saved, savepoint.until)
    for key, saved_run in savepoint.runs.items():
        _restore_run(subject, key, saved_run, savepoint.until)
    for digest in savepoint.observations:
        if observation := subject.observations.filter(digest=digest).first():
            recompute_span(observation)
    if not subject.observations.exists():
        subject.delete()
        return None, inverse
    return subject, inverse


def _save(
    ref: DatasetRef, run_keys: Collection[str], digests: Collection[str], until: datetime
) -> Savepoint:
    subject = EventSubject.objects.filter(key=digest_of(ref)).first() or EventSubject()
    savepoint = Savepoint(
        subject=ref,
        entity=subject.entity_id,
        facets=subject.facets,
        details=subject.details,
        runs=dict.fromkeys(run_keys),
        observations=dict.fromkeys(digests),
        until=until,
    )
    if subject.pk:
        for keys in _in_parts(run_keys):
            for run in subject.runs.filter(key__in=keys).select_related("observation"):
                savepoint.runs[run.key] = _SavedRun.model_validate(run)
        for keys in _in_parts(digests):
            for row in subject.observations.filter(digest__in=keys):
                savepoint.observations[row.digest] = _SavedObservation.model_validate(row)
    return savepoint


def _in_parts(keys: Collection[str]) -> list[list[str]]:
    listed = list(keys)
    return [listed[start : start + _KEYS_AT_ONCE] for start in range(0, len(listed), _KEYS_AT_ONCE)]


def _later(facets: TimedFacets, moment: datetime) -> TimedFacets:
    return {key: timed for key, timed in facets.items() if timed[0] > moment.timestamp()}


def _restore_observation(
    subject: EventSubject, digest: str, saved: _SavedObservation | None, until: datetime
) -> None:
    """Restore the times that no run accounts for, unless a later event has added to them."""
    rows = subject.observations.filter(digest=digest)
    if saved and not rows.exists():
        subject.observations.create(**dict(saved))
    names = ("kept_first_at", "kept_last_at", "kept_wrote_at")
    kept = {name: getattr(saved, name, None) for name in names}
    rows.exclude(kept_last_at__gt=until).update(**kept)


def _restore_run(subject: EventSubject, key: str, saved: _SavedRun | None, until: datetime) -> None:
    runs = Run.objects.filter(subject=subject, key=key)
    if runs.filter(last_at__gt=max(until, saved.last_at) if saved else until).exists():
        return
    runs.delete()
    if saved:
        observation, _ = Observation.objects.get_or_create(
            subject=subject, digest=saved.observation.digest, defaults=dict(saved.observation)
        )
        values = dict(saved) | {"observation": observation, "error": error_in(saved.facets)}
        Run.objects.create(subject=subject, key=key, **values)
