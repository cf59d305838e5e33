"""Keeps a job's claims in the catalog in step with what its runs have shown."""

import uuid
from dataclasses import replace

from django.db.models import Max
from django.utils import timezone

from catalog import limits
from catalog.models import DatasetAccess, EventSubject, Revision, Source
from catalog.read.lookup import SnapshotLookup
from catalog.read.reader import CatalogReader
from catalog.write.commit import CommitOptions, CommitResult, commit
from lineage.formats.resolver import EntityResolver
from lineage.formats.runs.names import node_of
from lineage.formats.runs.observations import DatasetRef
from lineage.runs.aliases import merge_names
from lineage.runs.claims import claims_of
from lineage.runs.history import accesses_to
from lineage.runs.job_lineage import JobLineage, job_lineage_of
from lineage.runs.store import digest_of, ref_of, without_times

# Stored digests were taken of a repr with these spellings. Any other would make every job commit
# its lineage once more.
_DIGESTED_AS = {
    "ObservedDataset(ref=": "SeenDataset(spot=",
    "ObservedColumn(": "SeenColumn(",
    "ObservedTag(": "SeenTag(",
    "ObservedEdge(": "SeenLink(",
    "DatasetRef(": "Spot(",
}


class JobSync:
    """Commits the lineage of jobs.

    Use one under one write lock: it remembers the entities that it adds, to spare reloading the
    tree after each commit.
    """

    def __init__(self, author: str) -> None:
        self.author = author
        self.results: list[CommitResult] = []
        self.reload_tree()

    def reload_tree(self) -> None:
        """Forget the remembered entities, which a merge or a rollback has made stale."""
        self._resolver = EntityResolver(SnapshotLookup(CatalogReader.unrestricted))

    def refresh(self, subject: EventSubject) -> None:
        """Commit the job's lineage, and that of each job that dropped a dataset which it writes."""
        self._sync(subject)
        writes = DatasetAccess.objects.filter(observation__subject=subject, writes=True)
        drops = DatasetAccess.objects.filter(entity__in=writes.values("entity"), drops=True)
        droppers = EventSubject.objects.filter(pk__in=drops.values("observation__subject"))
        for other in droppers.exclude(pk=subject.pk):
            self._sync(other)

    def _sync(self, subject: EventSubject) -> None:
        lineage = job_lineage_of(subject)
        source = _source_name(subject)
        dropped = [
            dataset.ref
            for dataset in lineage.datasets
            if dataset.is_dropped and self._is_still_dropped(dataset.ref, lineage)
        ]
        digest = _claims_digest(subject, lineage, dropped)
        if subject.synced_version != _version(digest, source):
            options = CommitOptions(
                source,
                self.author,
                Source.Kind.PROGRAM,
                allow_mass_removal=True,
                summary="What its runs have shown",
            )
            self._commit(subject, lineage, dropped, options)
            if self._merge_other_names(lineage, options):
                self._commit(subject, lineage, dropped, options)
            subject.synced_version = _version(digest, source)
            subject.save(update_fields=["synced_version", "entity"])
        Source.objects.filter(name=source).update(checked_at=timezone.now())
        self._add_accesses(subject, lineage)

    def _commit(
        self,
        subject: EventSubject,
        lineage: JobLineage,
        dropped: list[DatasetRef],
        options: CommitOptions,
    ) -> None:
        batch = claims_of(self._resolver, subject, lineage, dropped)
        result = commit(batch.builder.build(), replace(options, key=uuid.uuid4()))
        self.results.append(result)
        batch.assign_ids(result.ids)
        subject.entity_id = node_of(self._resolver, ref_of(subject)).id

    def _merge_other_names(self, lineage: JobLineage, options: CommitOptions) -> bool:
        """Merge each dataset with its symlinks and former names. Return whether any was merged."""
        merged_any = False
        for dataset in lineage.datasets:
            for other in [*dataset.former_names, *dataset.other_names]:
                result = merge_names(
                    node_of(self._resolver, other),
                    node_of(self._resolver, dataset.ref),
                    options,
                    is_rename=other in dataset.former_names,
                )
                if result:
                    self.results.append(result)
                    self.reload_tree()
                    merged_any = True
        return merged_any

    def _is_still_dropped(self, ref: DatasetRef, lineage: JobLineage) -> bool:
        """Whether no job has written the dataset since this one last dropped it."""
        entity = node_of(self._resolver, ref).id
        if not entity:
            return True
        dropped_at = max(
            row.last_at
            for row, observed in lineage.observations
            for dataset in observed.datasets
            if dataset.ref == ref and dataset.is_dropped
        )
        writes = accesses_to(entity).filter(writes=True, drops=False)
        return not writes.filter(observation__last_at__gt=dropped_at).exists()

    def _add_accesses(self, subject: EventSubject, lineage: JobLineage) -> None:
        """Store which entities each new observation reads and writes, to find a dataset's runs."""
        stored = DatasetAccess.objects.filter(observation__subject=subject)
        done = set(stored.values_list("observation", flat=True))
        accesses = []
        for row, observed in lineage.observations:
            if row.pk in done:
                continue
            for dataset in observed.datasets:
                if entity := node_of(self._resolver, dataset.ref).id:
                    access = DatasetAccess(
                        observation=row,
                        entity_id=entity,
                        reads=dataset.is_read,
                        writes=dataset.is_written,
                        drops=dataset.is_dropped,
                    )
                    accesses.append(access)
        DatasetAccess.objects.bulk_create(accesses)


def _source_name(subject: EventSubject) -> str:
    """Name the subject's source. A name that is unfit or ambiguous gets part of a digest."""
    kind = "job" if subject.is_job else "dataset"
    name = f"{kind} {subject.name} in {subject.namespace}"
    if len(name) <= limits.SOURCE_NAME_LENGTH and name.isprintable() and " in " not in subject.name:
        return name
    printable = "".join(filter(str.isprintable, name))
    return f"{printable[:180]} {subject.key[:12]}"


def _claims_digest(subject: EventSubject, lineage: JobLineage, dropped: list[DatasetRef]) -> str:
    facets = sorted(without_times(subject.facets).items())
    edges = [each.edge for each in lineage.edges]
    text = repr((facets, lineage.datasets, dropped, edges))
    if lineage.is_audited or lineage.gaps:
        text += repr((lineage.is_audited, lineage.gaps))
    for spelling, digested in _DIGESTED_AS.items():
        text = text.replace(spelling, digested)
    return digest_of(text)


def _version(digest: str, source: str) -> str:
    """A text that changes whenever a job's claims must be committed again.

    It holds the source's last revision, so the next event claims anew after an undo or a removal.
    """
    latest = Revision.objects.filter(source__name=source).aggregate(last=Max("id"))["last"]
    return f"{digest} {latest}"
