"""Files in, at most one revision out: what the command, the page and the route all call."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import PurePath
from typing import Any

from django.db import transaction

from catalog.batch import Batch
from catalog.database.lock import write_lock
from catalog.database.router import catalog_alias
from catalog.errors import BadInputError, Problem, unreadable
from catalog.models import Source
from catalog.progress import COMMITTED, Progress, silent
from catalog.read.lookup import SnapshotLookup
from catalog.read.names import PathLookup
from catalog.read.reader import CatalogReader
from catalog.snapshot.postings import postings_of
from catalog.write.commit import CommitOptions, CommitResult, check_source_name, commit
from catalog.write.counts import Change
from catalog.write.editor import Editor
from lineage.diff.comparison import Comparison
from lineage.diff.preview import preview_from, preview_of
from lineage.flows.graphs import graph_of
from lineage.formats.base import Format, ReadContext, RunFormat, SqlOptions
from lineage.formats.files import InputFile, fingerprint, with_archives_opened
from lineage.formats.registry import choose_format
from lineage.formats.resolver import EntityResolver
from lineage.formats.runs.observations import RunEvent
from lineage.formats.text import check_encoding
from lineage.imports.attribute_values import AttributeValidator
from lineage.imports.row_results import RowResults
from lineage.tags.suggestions import note_losses


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    headers: bool | None = None
    skip_bad_rows: bool = False
    encoding: str | None = None
    sql: SqlOptions = field(default_factory=SqlOptions)


@dataclass(frozen=True)
class ImportResult:
    revision: int | None
    change: Change
    problems: list[Problem]
    warnings: list[str]
    preview: dict[str, Any] | None = None  # of a dry run

    @classmethod
    def refused(cls, problems: list[Problem]) -> "ImportResult":
        return cls(None, Change(), problems, [])

    def as_json(self) -> dict[str, Any]:
        return {
            "revision": self.revision,
            **asdict(self.change),
            "problems": [vars(problem) for problem in self.problems],
            "warnings": self.warnings,
        } | ({"preview": self.preview} if self.preview else {})


def source_name_for(file_name: str) -> str:
    return PurePath(file_name.removesuffix(".gz")).stem


def import_files(
    files: Sequence[InputFile],
    intent: CommitOptions,
    options: ReadOptions,
    progress: Progress = silent,
    on_rows: Callable[[RowResults], None] | None = None,
) -> ImportResult:
    """`on_rows` gets a spreadsheet's results, even if the import is refused."""
    check_source_name(intent.source)
    check_encoding(options.encoding)
    stored = SnapshotLookup(without=None if intent.add else intent.source)
    reading = ReadContext(
        lambda paths: PathLookup(CatalogReader.unrestricted())(paths),
        options.headers,
        progress,
        options.encoding,
        intent.source,
        EntityResolver(stored),
        options.sql,
        AttributeValidator(),
        stored.lake_settings,
    )
    with with_archives_opened(files) as opened:
        chosen = choose_format(opened, options.format, intent.summary)
        if isinstance(chosen, RunFormat):
            reports = chosen.read(opened, reading)
            _check(reading, intent.summary, is_empty=not reports, may_skip=options.skip_bad_rows)
            result = _import_reports(reports, intent, progress)
        else:
            kind = Source.Kind.LIST if chosen.is_list else intent.source_kind
            prepare = partial(_define, reading, intent)
            stamped = replace(
                intent, file_hash=fingerprint(files), source_kind=kind, prepare=prepare
            )
            outcome = None
            try:
                # The batch gets no name here, so that the write path can free it early.
                outcome = commit(
                    _read(chosen, opened, options, reading, intent.summary), stamped, progress
                )
            finally:
                if on_rows and reading.rows:
                    on_rows(RowResults(reading.rows, reading.problems, outcome))
            result = finish(outcome, progress)
    return replace(
        result, problems=_in_order(reading.problems), warnings=[*reading.warnings, *result.warnings]
    )


def finish(outcome: CommitResult, progress: Progress = silent) -> ImportResult:
    """Previews a dry run. After a revision, does now what its first reader would wait for."""
    preview = None
    if outcome.draft:
        progress("Working out what would change", 0.6)
        preview = preview_of(outcome.draft) | {"mass_removal": outcome.mass_removal}
    if outcome.revision:
        progress("Preparing answers", COMMITTED)
        snapshot = CatalogReader.unrestricted().snapshot
        graph_of(snapshot)
        postings_of(snapshot)
        note_losses()
    warnings = [*outcome.warnings, *filter(None, [outcome.mass_removal])]
    return ImportResult(outcome.revision, outcome.change, [], warnings, preview)


def _read(
    chosen: Format,
    files: Sequence[InputFile],
    options: ReadOptions,
    reading: ReadContext,
    name: str,
) -> Batch:
    try:
        batch = chosen.read(files, reading)
    except BadInputError as error:
        raise BadInputError(_in_order([*reading.problems, *error.problems])) from None
    may_skip = options.skip_bad_rows or chosen.is_lenient
    _check(reading, name, is_empty=not len(batch.entities), may_skip=may_skip)
    return batch


def _define(reading: ReadContext, intent: CommitOptions) -> None:
    for definitions in reading.definitions:
        from lineage.imports.atlas_definitions import (
            adopt_definitions,  # pydantic is slow to import
        )

        reading.warnings.extend(adopt_definitions(definitions, Editor(intent.author, wait=True)))


def _check(reading: ReadContext, name: str, *, is_empty: bool, may_skip: bool) -> None:
    if reading.problems and (is_empty or not may_skip):
        raise BadInputError(_in_order(reading.problems), skippable=not is_empty)
    if is_empty:
        raise unreadable(name, "It holds nothing to import.")


def _import_reports(
    reports: list[RunEvent], intent: CommitOptions, progress: Progress
) -> ImportResult:
    """Each job makes its own revisions, so a dry run makes them all and rolls them back."""
    from lineage.runs.inbox import apply_events  # pydantic is slow to import

    with write_lock():
        before = CatalogReader.unrestricted()
        outcomes = apply_events(reports, intent.author, progress)
        revision = max((outcome.revision or 0 for outcome in outcomes), default=0) or None
        comparison = Comparison(before, CatalogReader.unrestricted())
        change = sum((outcome.change for outcome in outcomes), Change())
        if intent.dry_run:
            preview = preview_from(comparison) | {"mass_removal": None}
            transaction.set_rollback(True, using=catalog_alias())
            return ImportResult(None, change, [], [], preview)
    return finish(CommitResult(revision, change), progress)


def _in_order(problems: list[Problem]) -> list[Problem]:
    """By line, with the files in the order in which they were read: causes before effects."""
    files = {file: place for place, file in enumerate(dict.fromkeys(p.file for p in problems))}
    return sorted(problems, key=lambda problem: (files[problem.file], problem.line or 0))
