"""What all the runs of one job add up to."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.conf import settings

from catalog.models import Reporter, Sighting
from lineage.formats.runs.observations import (
    DatasetRef,
    ObservedDataset,
    ObservedEdge,
    ObservedLineage,
)
from lineage.runs.store import seen_as_json, spot_of


@dataclass(frozen=True)
class JobEdge:
    link: ObservedEdge
    first_at: datetime
    last_at: datetime


@dataclass(frozen=True)
class JobLineage:
    sightings: list[tuple[Sighting, ObservedLineage]]
    datasets: list[ObservedDataset]
    links: list[JobEdge]


def job_lineage_of(reporter: Reporter) -> JobLineage:
    # A run that got as far as writing knows better than one that did not, and then the later one.
    rows = sorted(reporter.sightings.all(), key=lambda s: (bool(s.wrote_at), s.last_at, s.digest))
    sightings = [(row, seen_as_json().validate_python(row.seen)) for row in rows]
    links = _links(spot_of(reporter), sightings)
    datasets: dict[DatasetRef, ObservedDataset] = {}
    for _, seen in sightings:
        datasets |= {new.spot: _overlaid(datasets.get(new.spot, new), new) for new in seen.datasets}
    used = {end.whole for standing in links for end in (standing.link.start, standing.link.end)}
    used |= {dataset.spot for _, seen in sightings[-1:] for dataset in seen.datasets}
    return JobLineage(sightings, [datasets[spot] for spot in sorted(used & set(datasets))], links)


def _links(job: DatasetRef, sightings: list[tuple[Sighting, ObservedLineage]]) -> list[JobEdge]:
    written: dict[DatasetRef, datetime] = {}
    settled = {job}  # the datasets that a run which got to write has spoken of
    for row, seen in sightings:
        if row.wrote_at:
            settled |= {dataset.spot for dataset in seen.datasets}
            for output in [job, *(dataset.spot for dataset in seen.datasets if dataset.is_written)]:
                written[output] = max(written.get(output, row.wrote_at), row.wrote_at)
    found: dict[object, JobEdge] = {}
    for row, seen in sightings:
        for link in seen.links:
            if row.wrote_at or not (link.is_guess and {link.start, link.end} <= settled):
                known = found.get(link.key) or JobEdge(link, row.first_at, row.last_at)
                first, last = min(known.first_at, row.first_at), max(known.last_at, row.last_at)
                found[link.key] = JobEdge(link, first, last)
    patience = timedelta(days=settings.EDGE_DAYS)
    lasting = (
        s for s in found.values() if written.get(s.link.end.whole, s.last_at) - s.last_at < patience
    )
    return sorted(lasting, key=lambda standing: standing.link.key)


def _overlaid(old: ObservedDataset, new: ObservedDataset) -> ObservedDataset:
    return replace(
        new,
        is_dropped=new.is_dropped if new.is_written else old.is_dropped,
        properties=old.properties | new.properties,
        columns=old.columns if new.columns is None else new.columns,
        tags=old.tags if new.tags is None else new.tags,
        other_names=sorted({*old.other_names, *new.other_names}),
        former_names=sorted({*old.former_names, *new.former_names}),
    )
