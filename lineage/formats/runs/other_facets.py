"""Notes what an event's other facets say about how far its lineage can be trusted.

A facet is followed (`events` has a model for it), harmless by the list here, or noted here.
Producers fill these facets freely, so no form of them is refused.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from catalog.gaps import ANY

_FOLLOWED = frozenset(
    [
        "columnLineage", "datasetType", "documentation", "errorMessage", "jobType",
        "lifecycleStateChange", "lineage", "ownership", "parent", "parentRun", "schema",
        "sourceCodeLocation", "sql", "symlinks", "tags",
    ]
)  # fmt: skip
# These tell where, when and how much, and use no column.
_HARMLESS = frozenset(
    [
        "airflow", "airflowDagRun", "airflowState", "catalog", "dataQualityMetrics", "dataSource",
        "dbt_run", "dbt_version", "environment-properties", "environmentVariables",
        "externalQuery", "flink_job", "gcp_composer_job", "gcp_composer_run", "gcp_dataproc",
        "gcp_dataproc_spark", "gcp_lineage", "hierarchy", "icebergCommitReport", "inputStatistics",
        "jobDependencies", "nominalTime", "outputStatistics", "processing_engine",
        "spark_applicationDetails", "spark_jobDetails", "spark_properties",
        "spark_version", "starrocks_session", "starrocks_statistics", "storage", "version",
    ]
)  # fmt: skip
_PROSE_KEYS = ("_producer", "_schemaURL", "description")
_WORD = re.compile(r"\b[^\W\d][\w$]*")
_MOST_WORDS = 2_000  # of one facet. One with more may name any column.
_LONGEST_CODE = 100_000

_ENGINE = "engine"
_FAILURE = "failure"
_CODE = "code"
_WORDS = "words"


@dataclass
class Notes:
    """The notes on all the events of a run."""

    is_from_spark: bool = False
    # For each facet that admits that lineage is missing: the code that was not understood.
    failures: dict[str, str] = field(default_factory=dict)
    source_code: str = ""
    words: dict[str, set[str]] = field(default_factory=dict)  # of each facet that is not known

    def add(self, kind: str, facet_name: str, note: Any) -> None:
        if kind == _ENGINE:
            self.is_from_spark = True
        elif kind == _FAILURE:
            self.failures[facet_name] = note
        elif kind == _CODE:
            self.source_code = note
        else:
            self.words.setdefault(facet_name, set()).update(note)


def notes_on(event: Any) -> dict[tuple[str, str], Any]:
    """The notes on a job's checked event, as JSON values by their kinds and facets' names."""
    notes: dict[tuple[str, str], Any] = {}
    words: dict[str, set[str]] = {}
    if "/integration/spark" in str(event.get("producer")):
        notes[_ENGINE, ""] = True
    for name, facet in _facets_in(event):
        if name == "processing_engine" and str(facet.get("name")).casefold() == "spark":
            notes[_ENGINE, ""] = True
        elif name == "extractionError":
            if facet.get("errors") or facet.get("failedTasks") != 0:
                notes[_FAILURE, name] = _failed_tasks(facet)[:_LONGEST_CODE]
        elif name == "spark_unknown":
            notes[_FAILURE, name] = ""
        elif name == "sourceCode":
            notes[_CODE, name] = str(facet.get("sourceCode") or facet.get("source") or "")
        elif name not in _FOLLOWED and name not in _HARMLESS:
            text = " ".join(_strings_in(facet)).casefold()
            words.setdefault(name, set()).update(_WORD.findall(text))
    for name, found in words.items():
        notes[_WORDS, name] = sorted(found) if len(found) <= _MOST_WORDS else [ANY]
    return notes


def _facets_in(event: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    datasets = [*(event.get("inputs") or []), *(event.get("outputs") or [])]
    for holder in [event.get("run") or {}, event["job"], *datasets]:
        for key in ("facets", "inputFacets", "outputFacets"):
            facets = holder.get(key)
            for name, facet in facets.items() if isinstance(facets, dict) else ():
                if isinstance(facet, dict) and not facet.get("_deleted"):
                    yield name, facet


def _failed_tasks(facet: dict[str, Any]) -> str:
    errors = facet.get("errors")
    listed = errors if isinstance(errors, list) else []
    return "\n".join(
        str(each["task"]) for each in listed if isinstance(each, dict) and each.get("task")
    )


def _strings_in(facet: dict[str, Any]) -> Iterator[str]:
    values: list[Any] = [facet]
    for value in values:
        if isinstance(value, dict):
            values += [inner for key, inner in value.items() if key not in _PROSE_KEYS]
        elif isinstance(value, list):
            values += value
        elif isinstance(value, str):
            yield value
