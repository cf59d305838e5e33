"""Does what follows the commit of an import, a scan or an undo, and sums up what it did."""

from dataclasses import dataclass, field
from typing import Self

import pyarrow as pa

from catalog.errors import Problem
from catalog.models import Source
from catalog.progress import COMMITTED, Progress, silent
from catalog.read.reader import CatalogReader
from catalog.snapshot.loader import load_snapshot
from catalog.words import pluralise, revision_span
from catalog.write.commit import CommitResult
from catalog.write.counts import Change
from lineage.diff.comparison import Comparison
from lineage.diff.gaps import GapChanges
from lineage.diff.preview import Preview, preview_of
from lineage.imports.gap_summary import GapSummary, summarise_gaps
from lineage.imports.moved_work import notes_of, warnings_of
from lineage.imports.rehearsal import Rehearsed
from lineage.imports.remembered import Options
from lineage.preparation import prepare_answers
from lineage.reports.relinking import relink_reports
from lineage.runs.after_import import follow_import
from lineage.tags.leftovers import record_leftovers


@dataclass(frozen=True)
class ImportResult:
    """What an import, an undo or the removal of a source did, or would do."""

    revision: int | None = None  # none if nothing was changed
    change: Change = field(default_factory=Change)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    preview: Preview | None = None  # of a dry run
    gaps: GapSummary = field(default_factory=GapSummary)
    remembered: Options = field(default_factory=dict)  # the options taken from before
    notes: list[str] = field(default_factory=list)  # what was done unasked
    # Events go to the source of each one's job, in revisions of which `revision` is the last.
    event_count: int = 0
    sources: list[str] = field(default_factory=list)
    revisions: list[int] = field(default_factory=list)
    undone: list[int] = field(default_factory=list)  # by the undo of such an import

    @property
    def about_events(self) -> str:
        """What an import of events did, in words."""
        if not self.event_count:
            return ""
        events = pluralise(self.event_count, "event")
        sources = f"{pluralise(len(self.sources), 'source')}, one for each job"
        if self.preview:
            return f"{events} would go to {sources}."
        if not self.revisions:
            return f"Stored {events} in {sources}. They show no new lineage, and made no revision."
        span = revision_span(self.revisions[0], self.revisions[-1])
        undoing = f"Undoing revision {self.revision} takes back the whole file."
        return f"Imported {events} into {sources}, as {span}. {undoing}"

    @classmethod
    def refused(cls, problems: list[Problem]) -> Self:
        return cls(problems=problems)


def finish_commit(
    committed: CommitResult, progress: Progress = silent, source: str | None = None
) -> ImportResult:
    """Do what follows a large commit: preview a dry run, or warm a new revision's caches.

    The result sums up the gaps of `source`, if one is given.
    """
    preview = None
    gaps = GapSummary()
    notes = notes_of(committed.following)
    if committed.draft:
        progress("Working out what would change", 0.6)
        before = CatalogReader.unrestricted(committed.draft.base)
        comparison = Comparison(before, CatalogReader.unrestricted(committed.draft.snapshot()))
        preview = committed.preview if isinstance(committed, Rehearsed) else None
        preview = preview or preview_of(
            comparison, committed.mass_removal, committed.following.followed
        )
        gaps = summarise_gaps(comparison.gaps, [committed.draft.source.pk])
    if committed.revision:
        progress("Preparing answers", COMMITTED)
        pa.default_memory_pool().release_unused()  # the batch's memory, before new files are mapped
        notes += follow_import(committed.revision)
        relink_reports(committed.revision)
        prepare_answers()
        record_leftovers()
    if source and not committed.draft:
        sources = list(Source.objects.filter(name=source).values_list("id", flat=True))
        after = load_snapshot(committed.revision)
        before_it = load_snapshot(committed.revision - 1) if committed.revision else after
        gaps = summarise_gaps(GapChanges(before_it, after), sources)

    warnings = list(committed.warnings)
    if left := committed.following.left:
        warnings += warnings_of(CatalogReader.unrestricted(), left)
    if committed.mass_removal:
        warnings.append(committed.mass_removal)
    return ImportResult(
        committed.revision,
        committed.change,
        warnings=warnings,
        preview=preview,
        gaps=gaps,
        notes=notes,
    )
