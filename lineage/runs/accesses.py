"""Finds which runs read and wrote which datasets, level by level outward from one dataset."""

from dataclasses import dataclass

from catalog.entity import EntityInfo
from catalog.models import DatasetAccess, EventSubject
from catalog.read.reader import CatalogReader
from catalog.read.visible_rows import VisibleRows, is_hidden
from lineage.runs.history import accesses_to, jobs_of
from lineage.runs.periods import Period


@dataclass(frozen=True)
class RunAccess:
    dataset: EntityInfo
    job: EntityInfo
    kind: str  # read or write
    run: str


def accesses_around(
    reader: CatalogReader, dataset: int, period: Period, levels: int
) -> VisibleRows[RunAccess]:
    """The reads and writes around a dataset. One that is hidden has none.

    Each level adds the runs that use the datasets found so far, and those runs' other datasets.
    """
    frontier = {dataset} if reader.can_see(dataset) else set()
    datasets = set(frontier)
    observations: set[int] = set()
    accesses: list[RunAccess] = []
    hidden = 0
    for _ in range(levels):
        if not frontier:
            break
        new_observations = _observations_of(frontier, period) - observations
        observations |= new_observations
        frontier = set()
        for observation in sorted(new_observations):
            found = _accesses_in(reader, observation, period)
            accesses += found.rows
            hidden += found.hidden
            frontier |= {access.dataset.id for access in found.rows} - datasets
        datasets |= frontier
    return VisibleRows(accesses, hidden)


def _observations_of(datasets: set[int], period: Period) -> set[int]:
    """The ids of the observations of the period's runs that read or wrote one of the datasets."""
    observations: set[int] = set()
    for dataset in datasets:
        runs = period.runs().filter(observation__in=accesses_to(dataset).values("observation"))
        observations.update(runs.values_list("observation", flat=True).distinct())
    return observations


def _accesses_in(reader: CatalogReader, observation: int, period: Period) -> VisibleRows[RunAccess]:
    """The reads and writes of the period's runs that showed one observation."""
    jobs = jobs_of(reader, EventSubject.objects.filter(observations=observation))
    stored = list(
        DatasetAccess.objects.filter(observation=observation, entity__lt=len(reader.visible))
    )
    entities = reader.follow_redirects([access.entity_id for access in stored])
    datasets = reader.describe_by_id(entities[reader.visible[entities]])
    runs = period.runs().filter(observation=observation).order_by("first_at")
    run_keys = list(runs.values_list("key", flat=True))

    rows = []
    hidden = 0
    for access, entity in zip(stored, entities.tolist(), strict=True):
        kinds = [kind for kind, did in (("read", access.reads), ("write", access.writes)) if did]
        if jobs.hidden or is_hidden(reader, entity):
            hidden += len(kinds) * len(run_keys)
        elif entity in datasets:
            rows += [
                RunAccess(datasets[entity], job, kind, run)
                for job in jobs.visible.values()
                for kind in kinds
                for run in run_keys
            ]
    return VisibleRows(rows, hidden)
