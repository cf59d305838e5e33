"""One run's record of field operations."""

from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from catalog.vocabulary import RunState
from lineage.formats.documents import Document, MalformedError, NameText, checked
from lineage.formats.runs.observations import (
    DatasetRef,
    ObservedColumn,
    ObservedDataset,
    ObservedEdge,
    ObservedLineage,
    RunEvent,
)
from lineage.formats.runs.operations import Endpoint, Operation, Operations, or_its_name
from lineage.formats.runs.stages import Resolution, Stage

OPERATIONS = "operations"  # the one fact of such a report
_YEAR_9999 = 253_370_764_800


class Recording(Document):
    program: Annotated[Endpoint, BeforeValidator(or_its_name)]
    namespace: NameText = "default"
    run: NameText = Field(max_length=200)
    time: float = Field(ge=0, lt=_YEAR_9999)
    operations: list[Operation] = Field(default_factory=list)
    stages: list[Stage] = Field(default_factory=list)


def is_recording(given: Any) -> bool:
    return isinstance(given, dict) and "program" in given


def report_of_recording(given: object, warnings: list[str] | None = None) -> RunEvent:
    recording, resolution = checked(Recording, given), Resolution()
    if recording.operations and recording.stages:
        raise MalformedError("Give either operations or stages.")
    resolution.add(recording.operations, {})
    resolution.add_stages(recording.stages)
    namespace, listed = recording.program.namespace or recording.namespace, resolution.operations
    for operation in listed.values():
        for endpoint in filter(None, (operation.source, operation.destination)):
            endpoint.namespace = endpoint.namespace or namespace
    if warnings is not None:
        warnings += resolution.warnings
    return RunEvent(
        DatasetRef(namespace, recording.program.name, is_job=True),
        recording.run,
        datetime.fromtimestamp(recording.time, UTC),
        RunState.COMPLETE,
        {OPERATIONS: Operations.checked(list(listed.values())).as_json()},
    )


def seen_in_operations(job: DatasetRef, operations: Operations) -> ObservedLineage:
    datasets: dict[DatasetRef, ObservedDataset] = {}
    for operation in operations.by_name.values():
        if endpoint := operation.source or operation.destination:
            dataset = datasets.setdefault(endpoint.spot, ObservedDataset(endpoint.spot))
            dataset.is_read |= bool(operation.source)
            dataset.is_written |= bool(operation.destination)
            names = [*operation.outputs, *(taken.name for taken in operation.inputs)]
            dataset.columns = [
                *(dataset.columns or []),
                *(ObservedColumn((name,), {}) for name in names),
            ]
    written = operations.written.items()
    pairs = [(start, end) for end, sources in written for start in sources or [job]]
    wholes = {(start.whole, end.whole) for start, end in pairs if start.field}
    links = [ObservedEdge(start, end) for start, end in sorted({*pairs, *wholes})]
    return ObservedLineage(list(datasets.values()), links, operations.fingerprint)
