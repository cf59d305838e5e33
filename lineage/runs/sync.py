"""Keeps a job's claims in the catalog in step with what its runs have shown."""

import uuid
from collections.abc import Iterable
from dataclasses import replace

from django.db.models import Max
from django.utils import timezone

from catalog.models import Claim, DatasetAccess, EventSubject, Revision, Source
from catalog.models.history import OPEN
from catalog.read.lookup import SnapshotLookup
from catalog.read.reader import CatalogReader
from catalog.write.commit import CommitOptions, CommitResult, commit
from catalog.write.counts import Change
from lineage.formats.resolver import EntityResolver
from lineage.formats.runs.names import node_of
from lineage.formats.runs.observations import DatasetRef
from lineage.runs.claims import claims_of
from lineage.runs.history import accesses_to
from lineage.runs.job_lineage import JobLineage, job_lineage_of
from lineage.runs.job_sources import jobs_claiming, source_name, with_claims
from lineage.runs.merges import (
    WrongMerge,
    created_anew,
    earlier_places,
    is_renamed,
    merge_names,
    move_to_new_places,
    take_back,
    wrong_merges,
)
from lineage.runs.name_index import jobs_using, names_of, update_index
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
        self._unsettled: set[int] = set()  # the subjects that had claims on what has been parted
        self._parted: set[str] = set()  # the reasons, so that nothing is parted and merged for ever
        self.reload_tree()

    def reload_tree(self) -> None:
        """Forget the remembered entities, which a merge or a rollback has made stale."""
        self._resolver = EntityResolver(SnapshotLookup(CatalogReader.unrestricted))

    def refresh(self, subject: EventSubject) -> None:
        """Commit the job's lineage, and that of each job whose lineage its runs bear on."""
        update_index()
        version = subject.synced_version
        meanings = self._sync(subject).meanings
        keys = set(meanings.renames.keys) if meanings.writes_renamed else set()
        if subject.synced_version != version:
            keys |= meanings.shared.keys
        writes = DatasetAccess.objects.filter(observation__subject=subject, writes=True)
        drops = DatasetAccess.objects.filter(entity__in=writes.values("entity"), drops=True)
        droppers = EventSubject.objects.filter(pk__in=drops.values("observation__subject"))
        for other in droppers.exclude(pk=subject.pk):
            self._sync(other)
        for other in with_claims(jobs_using(keys) - {subject.pk}):
            self._sync(other)
        self.resolve_anew([])

    def resolve_anew(self, subjects: Iterable[int], *, only_if_moved: bool = False) -> None:
        """Commit these jobs' lineage again, since their names may now mean other entities."""
        update_index()
        for subject in with_claims(subjects):
            self._sync(subject, anew=True, only_if_moved=only_if_moved)
        while self._unsettled:
            for subject in with_claims([self._unsettled.pop()]):
                self._sync(subject, anew=True)
        self._parted.clear()

    def part(self, wrong: WrongMerge) -> None:
        """Take back a merge. Its jobs are committed again by the next call of `resolve_anew`."""
        self._unsettled |= jobs_claiming([wrong.survivor])
        self._wrote(*take_back(wrong, self.author))

    def _sync(
        self, subject: EventSubject, *, anew: bool = False, only_if_moved: bool = False
    ) -> JobLineage:
        lineage = job_lineage_of(subject)
        source = source_name(subject)
        self._part_wrong_merges(subject, lineage)
        dropped = [
            dataset.ref
            for dataset in lineage.datasets
            if dataset.is_dropped and self._is_still_dropped(dataset.ref, lineage)
        ]
        digest = _claims_digest(subject, lineage, dropped)
        has_changed = subject.synced_version != _version(digest, source)
        if anew or has_changed:
            options = CommitOptions(
                source,
                self.author,
                Source.Kind.PROGRAM,
                allow_mass_removal=True,
                summary="What its runs have shown",
            )
            names = [name for dataset in lineage.datasets for name in names_of(dataset)]
            earlier = earlier_places(self._resolver, names)
            if not only_if_moved or self._has_moved(source, lineage):
                self._commit(subject, lineage, dropped, options)
            if self._merge_other_names(lineage, earlier, source):
                self._commit(subject, lineage, dropped, options)
            subject.synced_version = _version(digest, source)
            subject.save(update_fields=["synced_version", "entity"])
        if anew or (has_changed and lineage.meanings.has_doubtful_names):
            DatasetAccess.objects.filter(observation__subject=subject).delete()
        if not anew:
            Source.objects.filter(name=source).update(checked_at=timezone.now())
        self._add_accesses(subject, lineage)
        return lineage

    def _part_wrong_merges(self, subject: EventSubject, lineage: JobLineage) -> None:
        meanings = lineage.meanings
        while True:
            found = wrong_merges(self._resolver, meanings.shared, meanings.renames)
            wrong = next((each for each in found if each.reason not in self._parted), None)
            if wrong is None:
                break
            self._parted.add(wrong.reason)
            self.part(wrong)
        new = set(subject.observations.filter(accesses=None).values_list("id", flat=True))
        for row, observed in lineage.observations:
            for dataset in observed.datasets if row.pk in new else []:
                if dataset.is_written and (wrong := created_anew(self._resolver, row, dataset.ref)):
                    self._wrote(*take_back(wrong, self.author))
                    subject.synced_version = ""

    def _has_moved(self, source: str, lineage: JobLineage) -> bool:
        """Whether one of the job's names means an entity that the job does not claim."""
        claims = Claim.objects.filter(OPEN, source__name=source)
        names = (name for dataset in lineage.datasets for name in names_of(dataset))
        meant = {node_of(self._resolver, name).id for name in names}
        return not meant <= set(claims.values_list("entity", flat=True))

    def _wrote(self, *merges: int) -> None:
        self.results += [CommitResult(revision, Change()) for revision in merges]
        self.reload_tree()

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

    def _merge_other_names(
        self, lineage: JobLineage, earlier: list[tuple[int, DatasetRef]], source: str
    ) -> bool:
        """Merge each dataset with its other and former names. Return whether any was merged."""
        written = len(self.results)
        moves = [(old, node_of(self._resolver, name).id) for old, name in earlier]
        if moves := [(old, new) for old, new in moves if new]:
            self._wrote(move_to_new_places(moves, source, self.author))
        for dataset in lineage.datasets:
            for other in [*dataset.former_names, *dataset.other_names]:
                is_rename = other in dataset.former_names
                if is_rename and is_renamed(self._resolver, other):
                    continue
                old = node_of(self._resolver, other)
                new = node_of(self._resolver, dataset.ref)
                if revision := merge_names(old, new, source, self.author, is_rename=is_rename):
                    self._wrote(revision)
        return len(self.results) > written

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
