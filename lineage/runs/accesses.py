"""Which runs read and wrote which datasets, outward from one."""

from dataclasses import dataclass

from catalog.access.gate import View
from catalog.arrays import ints
from catalog.entities.describe import EntityInfo, describe_one
from catalog.history.redirects import survivors
from catalog.models import Reporter, Touch
from lineage.runs.listing import touches_of, visible_jobs
from lineage.runs.periods import Period


@dataclass(frozen=True)
class Access:
    dataset: EntityInfo
    job: EntityInfo
    kind: str  # read or write
    run: str


def accesses_around(view: View, dataset: int, period: Period, levels: int) -> list[Access]:
    """A level is the runs that touch the datasets found so far, with their other datasets."""
    datasets, frontier, sightings = {dataset}, [dataset], set[int]()
    found: list[Access] = []
    while frontier and levels:
        touching = (
            period.runs().filter(sighting__in=touches_of(d).values("sighting")) for d in frontier
        )
        new = {s for runs in touching for s in runs.values_list("sighting", flat=True).distinct()}
        reached = [
            access for sighting in sorted(new - sightings) for access in _of(view, sighting, period)
        ]
        frontier = list({access.dataset.id for access in reached} - datasets)
        found, sightings, datasets, levels = (
            found + reached,
            sightings | new,
            datasets | set(frontier),
            levels - 1,
        )
    return found


def _of(view: View, sighting: int, period: Period) -> list[Access]:
    jobs = visible_jobs(view, Reporter.objects.filter(sightings=sighting))
    touches = list(Touch.objects.filter(sighting=sighting, entity__lt=len(view.visible)))
    entities = survivors(
        ints([touch.entity_id for touch in touches]), view.snapshot.revision
    ).tolist()
    known = {entity: describe_one(view, entity) for entity in entities if view.visible[entity]}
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
