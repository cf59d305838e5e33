"""OpenLineage events, as far as they are read. Unknown facets are legal, and passed over."""

import json
import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field

from catalog.vocabulary import RunState
from lineage.formats.documents import Document, MalformedError, NameText, checked
from lineage.formats.runs.observations import DatasetRef, RunEvent

_STATES = {
    "START": RunState.STARTED,
    "RUNNING": RunState.RUNNING,
    "COMPLETE": RunState.COMPLETE,
    "ABORT": RunState.ABORTED,
    "FAIL": RunState.FAILED,
    "OTHER": RunState.UNKNOWN,
}
Capitals = BeforeValidator(lambda given: given.upper() if isinstance(given, str) else given)


def _moment(given: object) -> datetime:
    """A time with no zone is in UTC. Java may add its zone's name in brackets."""
    try:
        moment = datetime.fromisoformat(re.sub(r"\[.*\]$", "", str(given)).upper())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError("should be a time such as 2026-03-31T12:00:00Z") from None


class Facet(Document):
    is_deleted: bool = Field(False, alias="_deleted")


class Named(Document):
    namespace: NameText
    name: NameText

    @property
    def spot(self) -> DatasetRef:
        return DatasetRef(self.namespace, self.name)


class Transformation(Document):
    type: Annotated[str, Capitals] = ""
    subtype: str = ""
    description: str = ""
    masking: bool = False


class Reference(Document):
    type: Annotated[str, Capitals] = "DATASET"
    namespace: str = ""
    name: str = ""
    field: str = ""
    transformations: list[Transformation] = Field(default_factory=list)


class FieldReference(Named, Reference):
    pass


class FieldLineage(Document):
    inputs: list[Reference] = Field(default_factory=list)


class OlderFieldLineage(Document):
    inputs: list[FieldReference] = Field(default_factory=list, alias="inputFields")
    kind: str = Field("", alias="transformationType")
    description: str = Field("", alias="transformationDescription")


class ColumnLineage(Facet):
    fields: dict[str, OlderFieldLineage] = Field(default_factory=dict)
    inputs: list[FieldReference] = Field(default_factory=list, alias="dataset")


class Lineage(Facet, Reference):
    inputs: list[Reference] = Field(default_factory=list)
    fields: dict[str, FieldLineage] = Field(default_factory=dict)


class JobLineage(Facet):
    entries: list[Lineage] = Field(default_factory=list)


class SchemaField(Document):
    name: str
    type: str = ""
    description: str = ""
    ordinal_position: int = 0
    fields: list["SchemaField"] = Field(default_factory=list)


class Schema(Facet):
    fields: list[SchemaField] = Field(default_factory=list)


class Symlinks(Facet):
    identifiers: list[Named] = Field(default_factory=list)


class Lifecycle(Facet):
    change: Annotated[str, Capitals] = Field("", alias="lifecycleStateChange")
    previous: Named | None = Field(None, alias="previousIdentifier")


class Label(Document):
    key: str
    value: str | bool = ""
    field: str = ""


class Tags(Facet):
    tags: list[Label] = Field(default_factory=list)


class Owner(Document):
    name: str


class Ownership(Facet):
    owners: list[Owner] = Field(default_factory=list)


class Documentation(Facet):
    description: str = ""


class Sql(Facet):
    query: str = ""
    dialect: str = ""


class Emission(Document):
    mode: str = Field("", alias="eventContentMode")


class JobType(Facet):
    processing: str = Field("", alias="processingType")
    integration: str = ""
    emission: Emission = Field(default_factory=Emission, alias="emissionPattern")


class RunId(Document):
    id: NameText = Field(alias="runId", max_length=200)


class Parent(Facet):
    run: RunId | None = None
    job: Named | None = None


class Failure(Facet):
    message: str = ""


class SharedFacets(Document):
    tags: Tags | None = None
    ownership: Ownership | None = None
    documentation: Documentation | None = None


class DatasetFacets(SharedFacets):
    columns: Schema | None = Field(None, alias="schema")
    column_lineage: ColumnLineage | None = Field(None, alias="columnLineage")
    lineage: Lineage | None = None
    symlinks: Symlinks | None = None
    lifecycle: Lifecycle | None = Field(None, alias="lifecycleStateChange")


class JobFacets(SharedFacets):
    sql: Sql | None = None
    job_type: JobType | None = Field(None, alias="jobType")
    lineage: JobLineage | None = None
    parent: Parent | None = None  # a run's facet, which is kept with the job's


class RunFacets(Document):
    parent: Parent | None = Field(None, validation_alias=AliasChoices("parent", "parentRun"))
    failure: Failure = Field(default_factory=Failure, alias="errorMessage")


class Dataset(Named):
    facets: DatasetFacets = Field(default_factory=DatasetFacets)


class Job(Named):
    facets: JobFacets = Field(default_factory=JobFacets)


class Run(RunId):
    facets: RunFacets = Field(default_factory=RunFacets)


EventType = Literal["START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER"]


class Event(Document):
    time: Annotated[datetime, BeforeValidator(_moment)] = Field(alias="eventTime")
    type: Annotated[EventType, Capitals] = Field("OTHER", alias="eventType")
    run: Run | None = None
    job: Job | None = None
    dataset: Dataset | None = None
    inputs: list[Dataset] = Field(default_factory=list)
    outputs: list[Dataset] = Field(default_factory=list)


def checked_event(given: object) -> Event:
    event = checked(Event, given)
    if event.job is None and (event.run or event.dataset is None):
        raise MalformedError("job is missing.")
    return event


def fact_key(*parts: str) -> str:
    return json.dumps(parts)


def report_of_event(given: object) -> RunEvent:
    event = checked_event(given)
    sides = {"input": event.inputs, "output": event.outputs}
    facts: dict[str, Any] = {}
    for side, datasets in (sides | {"described": [event.dataset] if event.dataset else []}).items():
        for dataset in datasets:
            facts[fact_key(side, dataset.namespace, dataset.name)] = True
            facts |= _facts_in(dataset.facets, "facet", dataset.namespace, dataset.name)
    if event.job is None:
        assert event.dataset  # noqa: S101 - it was checked
        return RunEvent(event.dataset.spot, "", event.time, RunState.UNKNOWN, facts)
    facts |= _facts_in(event.job.facets, "job")
    job, run = event.job.spot._replace(is_job=True), event.run
    if run is None:
        return RunEvent(job, "", event.time, RunState.UNKNOWN, facts)
    parent = run.facets.parent or Parent()
    if parent.job and parent.job.spot != event.job.spot:
        facts[fact_key("job", "parent")] = {"job": parent.job.model_dump()}
    above = parent.run.id if parent.run else ""
    return RunEvent(
        job, run.id, event.time, _STATES[event.type], facts, run.facets.failure.message, above
    )


def _facts_in(facets: Document, *prefix: str) -> dict[str, Any]:
    return {
        fact_key(*prefix, name): None
        if facet.is_deleted
        else facet.model_dump(exclude_defaults=True)
        for name, facet in facets
        if facet is not None
    }


def stands_alone(report: RunEvent) -> bool:
    """Each event of such a run is whole for its own window of time."""
    job_type = report.facts.get(fact_key("job", "job_type")) or {}
    return bool(job_type.get("emission", {}).get("mode") == "COMPLETE_SNAPSHOT")
