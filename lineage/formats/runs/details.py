"""Reads what an OpenLineage event tells of one run alone: statistics, data quality and tags.

These differ from run to run, so they are kept with the run and make no revision. They are no
lineage either, so a part that is malformed is left out, and the event is not refused.
"""

import json
from enum import StrEnum
from typing import Any

from lineage.formats.runs.observations import DatasetRef, Facets

_LARGEST_NUMBER = 1e300
_LONGEST_TEXT = 1_000
_COLUMN_METRICS = {
    "count": "count",
    "nullCount": "nulls",
    "distinctCount": "distinct",
    "min": "min",
    "max": "max",
    "sum": "sum",
}
_RESULTS = {"pass": "passed", "fail": "failed", "error": "error", "skip": "skipped"}


class Detail(StrEnum):
    TAGS = "tags"
    CODE_VERSION = "code version"
    # Each of the others is about one dataset.
    READ = "read"
    WRITTEN = "written"
    MEASURED = "measured"
    ASSERTIONS = "assertions"


def detail_key(kind: Detail, dataset: DatasetRef | None = None) -> str:
    return json.dumps([kind, dataset.namespace, dataset.name] if dataset else [kind])


def split_key(key: str) -> tuple[Detail, DatasetRef | None]:
    kind, *names = json.loads(key)
    return Detail(kind), DatasetRef(*names) if names else None


def details_in(event: Any) -> Facets:
    """The details of a checked event, as JSON values by `detail_key`. Null deletes one."""
    details: Facets = {}
    if tags := _facets_of(event.get("run")).get("tags"):
        details[detail_key(Detail.TAGS)] = _tags(tags)
    if location := _facets_of(event.get("job")).get("sourceCodeLocation"):
        details[detail_key(Detail.CODE_VERSION)] = _text(location.get("version"))

    readers = {
        "inputStatistics": (Detail.READ, _volume),
        "outputStatistics": (Detail.WRITTEN, _volume),
        "dataQualityMetrics": (Detail.MEASURED, _metrics),
        "dataQualityAssertions": (Detail.ASSERTIONS, _assertions),
    }
    datasets = [*(event.get("inputs") or []), *(event.get("outputs") or []), event.get("dataset")]
    for dataset in _objects(datasets):
        ref = DatasetRef(str(dataset["namespace"]), str(dataset["name"]))
        for name, facet in _facets_of(dataset).items():
            if name in readers:
                kind, read = readers[name]
                details[detail_key(kind, ref)] = None if facet.get("_deleted") else read(facet)
    return details


def _facets_of(holder: Any) -> dict[str, dict[str, Any]]:
    """Producers differ in which of a dataset's three lists they put a facet in."""
    facets: dict[str, dict[str, Any]] = {}
    for key in ("facets", "inputFacets", "outputFacets"):
        facets |= _objects_by_name((holder or {}).get(key))
    return facets


def _tags(facet: dict[str, Any]) -> list[dict[str, str]]:
    return [
        {name: _text(tag.get(name)) for name in ("key", "value", "source")}
        for tag in _objects(facet.get("tags"))
        if _text(tag.get("key"))
    ]


def _volume(facet: dict[str, Any]) -> dict[str, Any]:
    return {
        "rows": _count(facet.get("rowCount")),
        "bytes": _count(facet.get("size", facet.get("bytes"))),
        "files": _count(facet.get("fileCount")),
    }


def _metrics(facet: dict[str, Any]) -> dict[str, Any]:
    columns = []
    for column, given in _objects_by_name(facet.get("columnMetrics")).items():
        metrics = {ours: _number(given.get(theirs)) for theirs, ours in _COLUMN_METRICS.items()}
        quantiles = given.get("quantiles")
        pairs = quantiles.items() if isinstance(quantiles, dict) else ()
        known = {share: _number(value) for share, value in pairs if _number(value) is not None}
        columns.append({"column": column, **metrics, "quantiles": known})
    return _volume(facet) | {"columns": columns}


def _assertions(facet: dict[str, Any]) -> list[dict[str, str]]:
    texts = ("assertion", "column", "name", "severity", "expected", "actual")
    return [
        {name: _text(given.get(name)) for name in texts} | {"result": _result(given)}
        for given in _objects(facet.get("assertions"))
    ]


def _result(assertion: dict[str, Any]) -> str:
    """The status outranks `success`, which is false for a test that was skipped too."""
    by_success = {"true": "passed", "false": "failed"}.get(_text(assertion.get("success")).lower())
    return _RESULTS.get(_text(assertion.get("status")).lower()) or by_success or "unknown"


def _objects(given: object) -> list[dict[str, Any]]:
    return [item for item in given if isinstance(item, dict)] if isinstance(given, list) else []


def _objects_by_name(given: object) -> dict[str, dict[str, Any]]:
    pairs = given.items() if isinstance(given, dict) else ()
    return {name: value for name, value in pairs if isinstance(value, dict)}


def _text(given: object) -> str:
    if isinstance(given, bool):
        return json.dumps(given)
    return str(given)[:_LONGEST_TEXT] if isinstance(given, str | int | float) else ""


def _number(given: object) -> float | None:
    if isinstance(given, bool) or not isinstance(given, int | float):
        return None
    return given if abs(given) < _LARGEST_NUMBER else None


def _count(given: object) -> int | None:
    """Spark gives -1 for a count that it does not know."""
    number = _number(given)
    return int(number) if number is not None and number >= 0 else None
