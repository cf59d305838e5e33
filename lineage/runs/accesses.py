"""Which runs read and wrote which datasets, outward from one."""

from dataclasses import dataclass

from catalog.arrays import ints
from catalog.entity import EntityInfo
from catalog.models import Reporter, Touch
from catalog.read.reader import CatalogReader
from catalog.snapshot.redirects import follow_redirects
from lineage.runs.history import touches_of, visible_jobs
from lineage.runs.periods import Period


@dataclass(frozen=True)
class Access:
    dataset: EntityInfo
    job: EntityInfo
    kind: str  # read or write
    run: str


def accesses_around(
    reader: CatalogReader, dataset: int, period: Period, levels: int
) -> list[Access]:
    """A level is the runs that touch the datasets found so far, with their other datasets."""
    datasets, frontier, sightings = {dataset}, [dataset], set[int]()
    found: list[Access] = []
    while frontier and levels:
        touching = (
            period.runs().filter(sighting__in=touches_of(d).values("sighting")) for d in frontier
        )
        new = {s for runs in touching for s in runs.values_list("sighting", flat=True).distinct()}
        reached = [
            access
            for sighting in sorted(new - sightings)
            for access in _of(reader, sighting, period)
        ]
        frontier = list({access.dataset.id for access in reached} - datasets)
        found, sightings, datasets, levels = (
            found + reached,
            sightings | new,
            datasets | set(frontier),
            levels - 1,
        )
    return found


def _of(reader: CatalogReader, sighting: int, period: Period) -> list[Access]:
    jobs = visible_jobs(reader, Reporter.objects.filter(sightings=sighting))
    touches = list(Touch.objects.filter(sighting=sighting, entity__lt=len(reader.visible)))
    entities = follow_redirects(
        ints([touch.entity_id for touch in touches]), reader.revision
    ).tolist()
    known = {entity: reader.describe_one(entity) for entity in entities if reader.visible[entity]}
    runs = list(
        period.runs().filter(sighting=sighting).order_by("first_at").values_list("key", flat=True)
    )
    return [
        Access(known[entity], job, kind, run)
        for job in jobs.values()
        for touch, entity in zip(touches, entities, strict=True)
        for kind in ["read"] * touch.reads + ["write"] * touch.writes
        for run in runs
        if entity in known
    ]
