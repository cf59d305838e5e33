"""Turning what a job's runs add up to into its claims, through the one write path."""

import uuid
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from django.db.models import Max
from django.utils import timezone

from catalog import limits
from catalog.models import Reporter, Revision, Source, Touch
from catalog.read.lookup import SnapshotLookup
from catalog.vocabulary import DROPPED, NAME_IN_NAMESPACE, NAMESPACE
from catalog.write.commit import CommitOptions, CommitResult, commit
from lineage.formats.resolver import EntityNode, EntityResolver
from lineage.formats.runs.facets import job_in_events
from lineage.formats.runs.names import field_of, node_of
from lineage.formats.runs.observations import DatasetRef, ObservedDataset, ObservedTag, Properties
from lineage.formats.tree_batch import TreeBatchBuilder
from lineage.runs.aliases import join_names
from lineage.runs.history import touches_of
from lineage.runs.job_lineage import JobLineage, job_lineage_of
from lineage.runs.store import digest_of, spot_of, values_of


def source_name_of(reporter: Reporter) -> str:
    name = f"{'job' if reporter.is_job else 'dataset'} {reporter.name} in {reporter.namespace}"
    if (
        len(name) <= limits.SOURCE_NAME_LENGTH
        and name.isprintable()
        and " in " not in reporter.name
    ):
        return name
    return f"{''.join(filter(str.isprintable, name))[:180]} {reporter.key[:12]}"


@dataclass
class JobSync:
    """Use one under one write lock. It remembers what it has added, to spare reloading the tree."""

    author: str
    resolver: EntityResolver = field(default_factory=lambda: EntityResolver(SnapshotLookup()))
    outcomes: list[CommitResult] = field(default_factory=list)

    def forget(self) -> None:
        self.resolver = EntityResolver(SnapshotLookup())

    def refresh(self, reporter: Reporter) -> None:
        standing = job_lineage_of(reporter)
        self._commit(reporter, standing)
        written = Touch.objects.filter(sighting__reporter=reporter, writes=True).values("entity")
        droppers = Touch.objects.filter(entity__in=written, drops=True).values("sighting__reporter")
        for other in Reporter.objects.filter(pk__in=droppers).exclude(pk=reporter.pk):
            self._commit(other, job_lineage_of(other))  # what it dropped may be back

    def _commit(self, reporter: Reporter, standing: JobLineage) -> None:
        name = source_name_of(reporter)
        dropped = [
            d.spot for d in standing.datasets if d.is_dropped and self._is_gone(d.spot, standing)
        ]
        content = digest_of(
            repr(
                (
                    sorted(values_of(reporter.facts).items()),
                    standing.datasets,
                    dropped,
                    [s.link for s in standing.links],
                )
            )
        )
        if reporter.claimed != f"{content} {_latest_revision(name)}":
            intent = CommitOptions(
                name,
                self.author,
                Source.Kind.PROGRAM,
                allow_mass_removal=True,
                summary="What its runs have shown",
            )
            self._write(reporter, standing, dropped, intent)
            if self._join(standing, intent):
                self._write(reporter, standing, dropped, intent)
            reporter.claimed = f"{content} {_latest_revision(name)}"
            reporter.save(update_fields=["claimed", "entity"])
        Source.objects.filter(name=name).update(checked_at=timezone.now())
        self._add_touches(reporter, standing)

    def _write(
        self,
        reporter: Reporter,
        standing: JobLineage,
        dropped: list[DatasetRef],
        intent: CommitOptions,
    ) -> None:
        batch = _Claims(self.resolver, reporter, standing, dropped).batch
        self.outcomes.append(commit(batch.builder.build(), replace(intent, key=uuid.uuid4())))
        batch.learn_ids(self.outcomes[-1].ids)
        reporter.entity_id = node_of(self.resolver, spot_of(reporter)).id

    def _join(self, standing: JobLineage, intent: CommitOptions) -> bool:
        joined = False
        for dataset in standing.datasets:
            for other in [*dataset.former_names, *dataset.other_names]:
                pair = node_of(self.resolver, other), node_of(self.resolver, dataset.spot)
                if revision := join_names(*pair, intent, is_rename=other in dataset.former_names):
                    self.outcomes.append(revision)
                    self.forget()
                    joined = True
        return joined

    def _is_gone(self, dataset: DatasetRef, standing: JobLineage) -> bool:
        """Unless some job has written it since."""
        drops = (
            row
            for row, seen in standing.sightings
            for d in seen.datasets
            if d.spot == dataset and d.is_dropped
        )
        last = max(row.last_at for row in drops)
        entity = node_of(self.resolver, dataset).id
        return (
            not entity
            or not touches_of(entity)
            .filter(writes=True, drops=False, sighting__last_at__gt=last)
            .exists()
        )

    def _add_touches(self, reporter: Reporter, standing: JobLineage) -> None:
        done = set(
            Touch.objects.filter(sighting__reporter=reporter).values_list("sighting", flat=True)
        )
        Touch.objects.bulk_create(
            Touch(
                sighting=row,
                entity_id=entity,
                reads=d.is_read,
                writes=d.is_written,
                drops=d.is_dropped,
            )
            for row, seen in standing.sightings
            if row.pk not in done
            for d in seen.datasets
            if (entity := node_of(self.resolver, d.spot).id)
        )


def _latest_revision(source: str) -> int | None:
    """An undo, or removal of the source, makes one. Then the next report claims anew."""
    latest: int | None = Revision.objects.filter(source__name=source).aggregate(n=Max("id"))["n"]
    return latest


class _Claims:
    def __init__(
        self,
        places: EntityResolver,
        reporter: Reporter,
        standing: JobLineage,
        dropped: list[DatasetRef],
    ) -> None:
        self.batch, self._resolver = TreeBatchBuilder(places), places
        self._properties: dict[EntityNode, Properties] = defaultdict(dict)
        job = self._add_job(reporter) if reporter.is_job else None
        for dataset in standing.datasets:
            self._add_dataset(dataset, is_dropped=dataset.spot in dropped)
        for link in (each.link for each in standing.links):
            start, end = node_of(places, link.start), node_of(places, link.end)
            self.batch.edge(
                start, end, link.kind, link.properties, via=job, complete=link.is_complete
            )
        for place, properties in self._properties.items():
            self.batch.describe(
                place, {name: list(filter(None, v)) for name, v in properties.items()}
            )

    def _add_job(self, reporter: Reporter) -> EntityNode:
        job, seen = self._named(spot_of(reporter)), job_in_events(values_of(reporter.facts))
        self.batch.declare(job)
        self._properties[job] |= seen.properties
        self._add_tags(job, seen.tags, propagates=False)
        for parent in seen.parents:
            self._named(parent)
        return job

    def _add_dataset(self, dataset: ObservedDataset, *, is_dropped: bool) -> None:
        for other in [*dataset.former_names, *dataset.other_names]:
            self.batch.row(node_of(self._resolver, other))
        place = self._named(dataset.spot)
        self._properties[place] |= dataset.properties | ({DROPPED: ["yes"]} if is_dropped else {})
        columns = {column.path: column for column in dataset.columns or []}
        alike = Counter(tuple(map(str.casefold, path)) for path in columns)
        placed: dict[tuple[str, ...], EntityNode] = {(): place}
        for path, column in columns.items():
            is_exact = alike[tuple(map(str.casefold, path))] > 1
            placed[path] = self._resolver.column(placed[path[:-1]], path[-1], exact=is_exact)
            self._properties[placed[path]] |= column.properties
        self._add_tags(place, dataset.tags or [], propagates=True)

    def _named(self, spot: DatasetRef) -> EntityNode:
        place = node_of(self._resolver, spot)
        self._properties[place] |= {NAMESPACE: [spot.namespace], NAME_IN_NAMESPACE: [spot.name]}
        return place

    def _add_tags(self, place: EntityNode, tags: list[ObservedTag], *, propagates: bool) -> None:
        for tag in tags:
            holder = (
                field_of(self._resolver, place, tag.field) if tag.field and propagates else place
            )
            self.batch.tag(holder, tag.name, tag.parent, propagates=propagates)
