"""What a run's OpenLineage facts, taken together, say of its job and its datasets."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from catalog.vocabulary import DATA_TYPE, DESCRIPTION, OWNER, POSITION, SOURCE_CODE
from lineage.formats.runs.edges import links_of_run
from lineage.formats.runs.events import DatasetFacets, JobFacets, SchemaField, SharedFacets
from lineage.formats.runs.observations import (
    DatasetRef,
    ObservedColumn,
    ObservedDataset,
    ObservedJob,
    ObservedLineage,
    ObservedTag,
    Properties,
)


def seen_in_events(reporter: DatasetRef, facts: dict[str, Any]) -> ObservedLineage:
    sides: dict[DatasetRef, set[str]] = defaultdict(set)
    said: dict[DatasetRef, dict[str, Any]] = defaultdict(dict)
    for key, value in sorted(facts.items()):
        kind, *names = json.loads(key)
        if kind == "facet":
            said[DatasetRef(*names[:2])][names[2]] = value or {}
        elif kind != "job":
            sides[DatasetRef(*names)].add(kind)
    facets = {spot: DatasetFacets.model_validate(said[spot]) for spot in sorted(sides)}
    datasets = {spot: _dataset(spot, sides[spot], facets[spot]) for spot in facets}
    links = links_of_run(reporter, _job_facets(facts), datasets, facets)
    for link in links:  # lineage may name a dataset that the event does not list
        if not link.start.is_job:
            datasets.setdefault(link.start.whole, ObservedDataset(link.start.whole)).is_read = True
        if not link.end.is_job:
            datasets.setdefault(link.end.whole, ObservedDataset(link.end.whole)).is_written = True
    return ObservedLineage(list(datasets.values()), links)


def job_in_events(facts: dict[str, Any]) -> ObservedJob:
    facets = _job_facets(facts)
    properties = _described(facets)
    if facets.sql:
        properties[SOURCE_CODE] = [facets.sql.query]
    if kind := facets.job_type:
        properties |= {"integration": [kind.integration], "processing": [kind.processing]}
    parent = facets.parent and facets.parent.job
    parents = [parent.spot._replace(is_job=True)] if parent else []
    properties["parent"] = [spot.name for spot in parents]
    return ObservedJob(properties, _tags(facets) or [], parents)


def is_of_job(key: str) -> bool:
    return key.startswith('["job"')


def _job_facets(facts: dict[str, Any]) -> JobFacets:
    own = {json.loads(key)[1]: value for key, value in facts.items() if is_of_job(key)}
    return JobFacets.model_validate(own)


def _dataset(spot: DatasetRef, sides: set[str], facets: DatasetFacets) -> ObservedDataset:
    lifecycle = facets.lifecycle
    previous = lifecycle.previous if lifecycle and lifecycle.change == "RENAME" else None
    return ObservedDataset(
        spot,
        is_read="input" in sides,
        is_written="output" in sides or bool(lifecycle and lifecycle.change),
        is_dropped=bool(lifecycle and lifecycle.change == "DROP"),
        properties=_described(facets),
        columns=list(_columns(facets.columns.fields, ())) if facets.columns else None,
        tags=_tags(facets),
        other_names=[name.spot for name in facets.symlinks.identifiers] if facets.symlinks else [],
        former_names=[previous.spot] if previous else [],
    )


def _described(facets: SharedFacets) -> Properties:
    said: Properties = {}
    if facets.documentation:
        said[DESCRIPTION] = [facets.documentation.description]
    if facets.ownership:
        said[OWNER] = [owner.name for owner in facets.ownership.owners]
    return said


def _tags(facets: SharedFacets) -> list[ObservedTag] | None:
    """`pii=true` is the tag pii, `pii=false` none, and `tier=gold` the tag "tier: gold"."""
    if facets.tags is None:
        return None
    labels = [(tag, str(tag.value).casefold()) for tag in facets.tags.tags]
    return [
        ObservedTag(tag.key, field=tag.field)
        if value in ("", "true", "yes", tag.key.casefold())
        else ObservedTag(f"{tag.key}: {tag.value}", tag.key, tag.field)
        for tag, value in labels
        if value not in ("false", "no")
    ]


def _columns(fields: list[SchemaField], above: tuple[str, ...]) -> Iterator[ObservedColumn]:
    for position, field in enumerate(sorted(fields, key=lambda f: f.ordinal_position), 1):
        if field.name.strip():
            said = {DATA_TYPE: field.type, DESCRIPTION: field.description, POSITION: str(position)}
            yield ObservedColumn(
                (*above, field.name), {name: [text] for name, text in said.items()}
            )
            yield from _columns(field.fields, (*above, field.name))
