"""The runs of a job or of a dataset, and the edges that they have shown."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet

from catalog.arrays import ints
from catalog.database.bulk import among
from catalog.entity import EntityInfo
from catalog.models import Reporter, Run, Touch
from catalog.read.reader import CatalogReader
from catalog.snapshot.redirects import follow_redirects, with_former_ids
from catalog.vocabulary import RunState
from lineage.formats.runs.names import node_of
from lineage.programs.row_resolver import resolver_for
from lineage.runs.job_lineage import job_lineage_of


def touches_of(entity: int) -> QuerySet[Touch]:
    return Touch.objects.filter(entity__in=among(with_former_ids(entity)))


def reporters_of(entity: int) -> QuerySet[Reporter]:
    return Reporter.objects.filter(entity__in=among(with_former_ids(entity)), is_job=True)


def visible_jobs(reader: CatalogReader, reporters: QuerySet[Reporter]) -> dict[int, EntityInfo]:
    """By reporter."""
    rows = list(reporters.filter(entity__lt=len(reader.visible)).values_list("id", "entity"))
    jobs = follow_redirects(ints([entity for _, entity in rows]), reader.revision)
    known = reader.describe_by_id(jobs[reader.visible[jobs]])
    return {
        row[0]: known[job] for row, job in zip(rows, jobs.tolist(), strict=True) if job in known
    }


@dataclass(frozen=True)
class RunInfo:
    key: str
    job: EntityInfo
    state: str
    started_at: datetime
    ended_at: datetime | None
    error: str
    access: str  # what it did with the dataset that was asked about
    parent: str

    @property
    def duration(self) -> str:
        """A run that reported once has none."""
        span = self.ended_at - self.started_at if self.ended_at else None
        return str(span).partition(".")[0] if span else ""

    def as_json(self) -> dict[str, Any]:
        times = {"started_at": self.started_at, "ended_at": self.ended_at}
        return {
            "run": self.key,
            "job": self.job.as_json(),
            "state": self.state,
            **{name: time and time.isoformat() for name, time in times.items()},
            "error": self.error,
            "access": self.access,
            "parent_run": self.parent,
        }


class Runs:
    """Newest first, and only of jobs that the reader may see."""

    def __init__(self, reader: CatalogReader, entity: int) -> None:
        self._reader, self._touches = (
            reader,
            touches_of(int(reader.require(entity) * reader.visible[entity])),
        )
        sightings, own = self._touches.values("sighting"), reporters_of(entity).values("id")
        reporters = Reporter.objects.filter(
            Q(id__in=own) | Q(id__in=self._touches.values("sighting__reporter"))
        )
        self._jobs = visible_jobs(reader, reporters)
        runs = Run.objects.filter(reporter__in=among(ints(list(self._jobs))))
        runs = runs.filter(Q(reporter__in=own) | Q(sighting__in=sightings))
        self._runs = runs.defer("facts").order_by("-first_at", "key")
        self.total = self._runs.count()

    @property
    def have_operations(self) -> bool:
        return self._touches.filter(sighting__operations__isnull=False).exists()

    def page(self, rows: slice) -> list[RunInfo]:
        runs = list(self._runs[rows])
        access: dict[int, str] = {}
        for touch in self._touches.filter(
            sighting__in=among(ints([run.sighting_id for run in runs]))
        ):
            did = ["read"] * touch.reads + ["dropped" if touch.drops else "wrote"] * touch.writes
            access[touch.sighting_id] = " and ".join(did)
        failing = {self._jobs[run.reporter_id].id for run in runs if run.error}
        readable = {job for job in failing if self._reader.can_read_code(job)}
        return [
            RunInfo(
                run.key,
                self._jobs[run.reporter_id],
                RunState(run.state).word,
                run.first_at,
                run.state_at if run.state >= RunState.COMPLETE else None,
                run.error if self._jobs[run.reporter_id].id in readable else "",
                access.get(run.sighting_id, ""),
                run.parent_key,
            )
            for run in runs
        ]

    def as_json(self, rows: slice) -> dict[str, Any]:
        return {"total": self.total, "results": [run.as_json() for run in self.page(rows)]}


@dataclass(frozen=True)
class SeenEdge:
    start: EntityInfo
    end: EntityInfo
    kind: str
    first_at: datetime
    last_at: datetime

    def as_json(self) -> dict[str, Any]:
        times = {"first_seen": self.first_at.isoformat(), "last_seen": self.last_at.isoformat()}
        return {"from": self.start.path, "to": self.end.path, "kind": self.kind, **times}


def edges_seen(reader: CatalogReader, job: int) -> list[SeenEdge]:
    links = [
        link
        for reporter in reporters_of(reader.require(job))
        for link in job_lineage_of(reporter).links
    ]
    places = resolver_for(CatalogReader.unrestricted(reader.revision))
    ends = [[node_of(places, end).id for end in (s.link.start, s.link.end)] for s in links]
    entities = np.unique(ints([end for pair in ends for end in pair]))
    known = reader.describe_by_id(entities[reader.visible[entities]])
    return [
        SeenEdge(known[start], known[end], seen.link.kind.name, seen.first_at, seen.last_at)
        for seen, (start, end) in zip(links, ends, strict=True)
        if start and end and start in known and end in known
    ]
