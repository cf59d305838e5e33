"""Adds up what all the runs of one job have shown."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.conf import settings

from catalog.models import EventSubject, Observation
from lineage.formats.runs.observations import (
    DatasetRef,
    EdgeKey,
    ObservedDataset,
    ObservedEdge,
    ObservedLineage,
)
from lineage.runs.store import lineage_of, ref_of

Observations = list[tuple[Observation, ObservedLineage]]


@dataclass(frozen=True)
class JobEdge:
    """An edge, with the first and the last time that a run of the job showed it."""

    edge: ObservedEdge
    first_at: datetime
    last_at: datetime


@dataclass(frozen=True)
class JobLineage:
    observations: Observations  # the most trusted comes last
    datasets: list[ObservedDataset]
    edges: list[JobEdge]


def job_lineage_of(subject: EventSubject) -> JobLineage:
    rows = sorted(subject.observations.all(), key=_trust)
    observations = [(row, lineage_of(row)) for row in rows]
    edges = _current_edges(ref_of(subject), observations)
    return JobLineage(observations, _current_datasets(observations, edges), edges)


def _trust(observation: Observation) -> tuple[bool, datetime, str]:
    """Rank observations: a run that got as far as writing knows best, and then the later one."""
    return bool(observation.wrote_at), observation.last_at, observation.digest


def _current_edges(job: DatasetRef, observations: Observations) -> list[JobEdge]:
    """The edges shown, but for those whose output the job has long written without them."""
    last_written = _last_writes(job, observations)
    lifetime = timedelta(days=settings.EDGE_DAYS)
    current = []
    for each in _all_edges(job, observations):
        written_at = last_written.get(each.edge.end.without_field(), each.last_at)
        if written_at - each.last_at < lifetime:
            current.append(each)
    return sorted(current, key=lambda each: each.edge.key)


def _last_writes(job: DatasetRef, observations: Observations) -> dict[DatasetRef, datetime]:
    """When the job last wrote each of its outputs. It counts as one itself."""
    last_written: dict[DatasetRef, datetime] = {}
    for row, lineage in observations:
        if row.wrote_at:
            outputs = [dataset.ref for dataset in lineage.datasets if dataset.is_written]
            for output in [job, *outputs]:
                last_written[output] = max(last_written.get(output, row.wrote_at), row.wrote_at)
    return last_written


def _all_edges(job: DatasetRef, observations: Observations) -> list[JobEdge]:
    """Every edge shown, but for an unfinished run's guesses where a finished one knows better."""
    settled = {job}
    for row, lineage in observations:
        if row.wrote_at:
            settled.update(dataset.ref for dataset in lineage.datasets)

    edges: dict[EdgeKey, JobEdge] = {}
    for row, lineage in observations:
        for edge in lineage.edges:
            if edge.is_guess and not row.wrote_at and {edge.start, edge.end} <= settled:
                continue
            earlier = edges.get(edge.key) or row
            edges[edge.key] = JobEdge(
                edge,
                first_at=min(earlier.first_at, row.first_at),
                last_at=max(earlier.last_at, row.last_at),
            )
    return list(edges.values())


def _current_datasets(observations: Observations, edges: list[JobEdge]) -> list[ObservedDataset]:
    """The datasets of the most trusted observation, and those at the ends of the edges."""
    datasets: dict[DatasetRef, ObservedDataset] = {}
    for _, lineage in observations:
        for dataset in lineage.datasets:
            datasets[dataset.ref] = _overlay(datasets.get(dataset.ref, dataset), dataset)
    in_use = {end.without_field() for each in edges for end in (each.edge.start, each.edge.end)}
    if observations:
        _, most_trusted = observations[-1]
        in_use.update(dataset.ref for dataset in most_trusted.datasets)
    return [datasets[ref] for ref in sorted(in_use & set(datasets))]


def _overlay(old: ObservedDataset, new: ObservedDataset) -> ObservedDataset:
    """The new description of a dataset, with the old one's answers where it is silent."""
    return replace(
        new,
        is_dropped=new.is_dropped if new.is_written else old.is_dropped,
        properties=old.properties | new.properties,
        columns=old.columns if new.columns is None else new.columns,
        tags=old.tags if new.tags is None else new.tags,
        other_names=sorted({*old.other_names, *new.other_names}),
        former_names=sorted({*old.former_names, *new.former_names}),
    )
