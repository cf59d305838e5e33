"""Lists the runs of a job or of a dataset, and the edges that a job's runs have shown."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from django.db.models import Q, QuerySet

from catalog.arrays import ints
from catalog.database.bulk import among
from catalog.entity import EntityInfo
from catalog.lazy_list import LazyList
from catalog.models import DatasetAccess, EventSubject, Run
from catalog.read.lookup import SnapshotLookup
from catalog.read.reader import CatalogReader
from catalog.read.visible_rows import VisibleRows, is_hidden
from catalog.snapshot.redirects import with_former_ids
from catalog.vocabulary import RunState
from lineage.formats.resolver import EntityResolver
from lineage.formats.runs.details import Detail
from lineage.formats.runs.names import entity_of
from lineage.formats.runs.observations import DatasetRef
from lineage.runs.figures import DatasetFigures, FigureReader, RunTag, detail_of
from lineage.runs.job_lineage import job_lineage_of

_RUNS_SEARCHED = 200  # for a dataset's latest figures


@dataclass(frozen=True, kw_only=True)
class RunInfo:
    key: str
    job: EntityInfo
    state: str
    started_at: datetime
    ended_at: datetime | None
    error: str
    is_error_hidden: bool
    access: str  # what it did with the dataset that was asked about
    parent_run: str
    code_version: str
    tags: VisibleRows[RunTag]
    figures: VisibleRows[DatasetFigures]  # of each dataset, or of the one that was asked about

    @property
    def duration(self) -> str:
        """How long it took, such as 0:01:30. A run that sent only one event has no duration."""
        if self.ended_at is None or self.ended_at == self.started_at:
            return ""
        return str(self.ended_at - self.started_at).partition(".")[0]


@dataclass(frozen=True)
class RunHistory(VisibleRows[RunInfo]):
    has_operations: bool = False  # whether a program recorded what it did with the fields


@dataclass(frozen=True, kw_only=True)
class JobEdgeInfo:
    start: EntityInfo
    end: EntityInfo
    kind: str
    first_at: datetime
    last_at: datetime


@dataclass(frozen=True)
class PipelineJobs:
    """Some subjects of events, by their ids. One whose job has vanished is in neither part."""

    visible: dict[int, EntityInfo]
    hidden: list[int]


def runs_of(reader: CatalogReader, entity: int) -> RunHistory:
    """The runs of a job, or those that read or wrote a dataset, newest first."""
    entities = among(with_former_ids(reader.require(entity)))
    accesses = DatasetAccess.objects.filter(entity__in=entities)
    own = EventSubject.objects.filter(entity__in=entities, is_job=True).values("id")
    subjects = EventSubject.objects.filter(
        Q(id__in=own) | Q(id__in=accesses.values("observation__subject"))
    )
    jobs = jobs_of(reader, subjects)
    runs = Run.objects.filter(
        Q(subject__in=own) | Q(observation__in=accesses.values("observation"))
    )

    def of_jobs(subject_ids: list[int]) -> QuerySet[Run]:
        return runs.filter(subject__in=among(ints(subject_ids)))

    if not reader.can_see(entity):  # the user may know only its name
        return RunHistory([], hidden=of_jobs([*jobs.visible, *jobs.hidden]).count())
    visible = of_jobs(list(jobs.visible)).defer("facets").order_by("-first_at", "key")

    def describe(page: slice) -> list[RunInfo]:
        return _describe_runs(reader, entity, list(visible[page]), jobs.visible, accesses)

    return RunHistory(
        LazyList(visible.count(), describe),
        hidden=of_jobs(jobs.hidden).count() if jobs.hidden else 0,
        has_operations=accesses.filter(observation__operations__isnull=False).exists(),
    )


def latest_figures(reader: CatalogReader, dataset: int) -> DatasetFigures | None:
    """What was last counted and tested in a dataset, by the jobs that the user may see."""
    accesses = accesses_to(dataset)
    subjects = EventSubject.objects.filter(id__in=accesses.values("observation__subject"))
    reporters = jobs_of(reader, subjects).visible
    visible = among(ints(list(reporters)))
    runs = Run.objects.filter(subject__in=visible, observation__in=accesses.values("observation"))
    latest_runs = runs.order_by("-first_at").values_list("subject", "details")[:_RUNS_SEARCHED]
    without_runs = subjects.filter(id__in=visible).values_list("id", "details")
    reported = [
        (reporters[subject].id, details)
        for subject, details in [*latest_runs, *without_runs]
        if details
    ]
    found = FigureReader(reader, entity_finder(reader)).figures_in(reported, only=dataset)
    return found.rows[0] if found.rows else None


def edges_of_job(reader: CatalogReader, job: int) -> VisibleRows[JobEdgeInfo]:
    """The edges that the job's runs have shown, each with its first and its last time."""
    entities = among(with_former_ids(reader.require(job)))
    subjects = EventSubject.objects.filter(entity__in=entities, is_job=True)
    edges = [each for subject in subjects for each in job_lineage_of(subject).edges]
    find = entity_finder(reader)
    ends = [(find(each.edge.start), find(each.edge.end)) for each in edges]
    visible = {entity for pair in ends for entity in pair if reader.can_see(entity)}
    known = reader.describe_by_id(list(visible))

    rows = []
    hidden = 0
    for each, (start, end) in zip(edges, ends, strict=True):
        if start in known and end in known:
            row = JobEdgeInfo(
                start=known[start],
                end=known[end],
                kind=each.edge.kind.name,
                first_at=each.first_at,
                last_at=each.last_at,
            )
            rows.append(row)
        elif is_hidden(reader, start) or is_hidden(reader, end):
            hidden += 1
    return VisibleRows(rows, hidden)


def accesses_to(dataset: int) -> QuerySet[DatasetAccess]:
    """The stored accesses to a dataset, under its former names too."""
    return DatasetAccess.objects.filter(entity__in=among(with_former_ids(dataset)))


def jobs_of(reader: CatalogReader, subjects: QuerySet[EventSubject]) -> PipelineJobs:
    """Describe the job of each subject, or note that it is hidden from the user."""
    rows = list(subjects.filter(entity__lt=len(reader.visible)).values_list("id", "entity"))
    entities = reader.follow_redirects([entity for _, entity in rows])
    known = reader.describe_by_id(entities[reader.visible[entities]])
    jobs = PipelineJobs(visible={}, hidden=[])
    for (subject, _), entity in zip(rows, entities.tolist(), strict=True):
        if entity in known:
            jobs.visible[subject] = known[entity]
        elif is_hidden(reader, entity):
            jobs.hidden.append(subject)
    return jobs


def entity_finder(reader: CatalogReader) -> Callable[[DatasetRef], int]:
    """A function that gives the id of what a pipeline's name means, or 0. It may be hidden.

    What a name means must not depend on who asks, so it is looked up in the whole catalog.
    """
    resolver = EntityResolver(
        SnapshotLookup.for_reader(CatalogReader.unrestricted(reader.snapshot))
    )
    return partial(entity_of, resolver)


def visible_entity(reader: CatalogReader, ref: DatasetRef) -> int:
    """The id of what a user names as a pipeline would, or 0 if it is unknown or hidden."""
    entity = entity_of(EntityResolver(SnapshotLookup.for_reader(reader)), ref)
    return entity if reader.can_see(entity) else 0


def _describe_runs(
    reader: CatalogReader,
    entity: int,
    runs: list[Run],
    jobs: dict[int, EntityInfo],
    accesses: QuerySet[DatasetAccess],
) -> list[RunInfo]:
    observations = among(ints([run.observation_id for run in runs]))
    words = {
        access.observation_id: _in_words(access)
        for access in accesses.filter(observation__in=observations)
    }
    figure_reader = FigureReader(reader, entity_finder(reader))
    described = []
    for run in runs:
        job = jobs[run.subject_id]
        error = reader.redact(job.id, run.error)
        dataset = None if job.id == entity else entity
        info = RunInfo(
            key=run.key,
            job=job,
            state=RunState(run.state).word,
            started_at=run.first_at,
            ended_at=run.state_at if run.state >= RunState.COMPLETE else None,
            error=error,
            is_error_hidden=error != run.error,
            access=words.get(run.observation_id, ""),
            parent_run=run.parent_key,
            code_version=detail_of(run.details, Detail.CODE_VERSION) or "",
            tags=_tags_of(reader, job, run),
            figures=figure_reader.figures_in([(job.id, run.details)], only=dataset),
        )
        described.append(info)
    return described


def _tags_of(reader: CatalogReader, job: EntityInfo, run: Run) -> VisibleRows[RunTag]:
    """A tag is free text and may name any dataset of the run, so it is hidden as an error is."""
    tags = [RunTag(**tag) for tag in detail_of(run.details, Detail.TAGS) or []]
    if tags and not reader.can_read_code(job.id):
        return VisibleRows([], hidden=len(tags))
    return VisibleRows(tags)


def _in_words(access: DatasetAccess) -> str:
    verbs = []
    if access.reads:
        verbs.append("read")
    if access.writes:
        verbs.append("dropped" if access.drops else "wrote")
    return " and ".join(verbs)
