"""Builds the batch in which a job claims its lineage."""

from collections import Counter, defaultdict

from catalog.models import EventSubject
from catalog.vocabulary import AUDITED, DROPPED, GAPS, NAME_IN_NAMESPACE, NAMESPACE
from lineage.formats.resolver import EntityNode, EntityResolver
from lineage.formats.runs.facets import job_in_facets
from lineage.formats.runs.names import field_of, node_of
from lineage.formats.runs.observations import (
    DatasetRef,
    ObservedColumn,
    ObservedDataset,
    ObservedEdge,
    Properties,
)
from lineage.formats.tree_batch import TreeBatchBuilder
from lineage.runs.job_lineage import JobLineage
from lineage.runs.store import ref_of, without_times


def claims_of(
    resolver: EntityResolver, subject: EventSubject, lineage: JobLineage, dropped: list[DatasetRef]
) -> TreeBatchBuilder:
    """A batch that declares the job, mentions its datasets, and holds the edges between them."""
    claims = _ClaimsBuilder(resolver)
    job = claims.add_job(subject) if subject.is_job else None
    claims.add_gaps(subject, lineage)
    for dataset in lineage.datasets:
        claims.add_dataset(dataset, is_dropped=dataset.ref in dropped)
    for each in lineage.edges:
        claims.add_edge(each.edge, via=job)
    return claims.finish()


class _ClaimsBuilder:
    def __init__(self, resolver: EntityResolver) -> None:
        self.batch = TreeBatchBuilder(resolver)
        self._resolver = resolver
        # Two names may mean one node, so properties are collected before they are written.
        self._properties: dict[EntityNode, Properties] = defaultdict(dict)

    def add_job(self, subject: EventSubject) -> EntityNode:
        job = job_in_facets(without_times(subject.facets))
        node = self._mention(ref_of(subject))
        self.batch.declare(node)
        self._properties[node] |= job.properties
        for tag in job.tags:
            self.batch.tag(node, tag.name, tag.parent, propagates=False)
        for parent in job.parents:
            self._mention(parent)
        return node

    def add_gaps(self, subject: EventSubject, lineage: JobLineage) -> None:
        properties = self._properties[self._mention(ref_of(subject))]
        properties[GAPS] = lineage.gaps
        if subject.is_job and lineage.is_audited:
            properties[AUDITED] = ["yes"]

    def add_dataset(self, dataset: ObservedDataset, *, is_dropped: bool) -> None:
        for other in [*dataset.former_names, *dataset.other_names]:
            self.batch.row(node_of(self._resolver, other))
        node = self._mention(dataset.ref)
        self._properties[node] |= dataset.properties
        if is_dropped:
            self._properties[node][DROPPED] = ["yes"]
        self._add_columns(node, dataset.columns or [])
        for tag in dataset.tags or []:
            tagged = field_of(self._resolver, node, tag.field) if tag.field else node
            self.batch.tag(tagged, tag.name, tag.parent, propagates=True)

    def add_edge(self, edge: ObservedEdge, via: EntityNode | None) -> None:
        start = node_of(self._resolver, edge.start)
        end = node_of(self._resolver, edge.end)
        self.batch.edge(start, end, edge.kind, edge.properties, via=via, complete=edge.is_complete)

    def finish(self) -> TreeBatchBuilder:
        for node, properties in self._properties.items():
            not_empty = {name: list(filter(None, values)) for name, values in properties.items()}
            self.batch.describe(node, not_empty)
        return self.batch

    def _add_columns(self, dataset: EntityNode, columns: list[ObservedColumn]) -> None:
        by_path = {column.path: column for column in columns}
        spellings = Counter(_folded(path) for path in by_path)
        nodes: dict[tuple[str, ...], EntityNode] = {(): dataset}
        for path, column in by_path.items():
            # Columns whose names differ only in letter case must stay apart.
            exact = spellings[_folded(path)] > 1
            nodes[path] = self._resolver.column(nodes[path[:-1]], path[-1], exact=exact)
            self._properties[nodes[path]] |= column.properties

    def _mention(self, ref: DatasetRef) -> EntityNode:
        node = node_of(self._resolver, ref)
        self._properties[node] |= {NAMESPACE: [ref.namespace], NAME_IN_NAMESPACE: [ref.name]}
        return node


def _folded(path: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name.casefold() for name in path)
