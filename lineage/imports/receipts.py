"""Spares a large bundle its reading, where that is sure to change nothing.

An import leaves a receipt: a digest of all that decides its outcome, and the problems and warnings
of its reading. The next import of the source is answered from it if its own digest is the same.
When in doubt no receipt is left, which only costs a full import.
"""

import hashlib
import json
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import astuple, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import numpy as np

import catalog
import lineage
from catalog import limits
from catalog.batch import Batch
from catalog.database.bulk import read_columns
from catalog.database.lock import write_lock
from catalog.errors import BadInputError, BusyError, Problem
from catalog.models import EntityType, Receipt, Redirect, Revision, Source, Tag
from catalog.models.history import valid_at
from catalog.read.lookup import SnapshotLookup
from catalog.read.reader import CatalogReader
from catalog.write.commit import CommitOptions, CommitResult, commit, commit_unchanged
from lineage.formats.base import Format, ReadContext
from lineage.formats.catalog_lookup import CatalogLookup
from lineage.formats.files import InputFile, fingerprint

LEAST_BYTES = limits.MIB  # a smaller input is read in a moment
_MOST_MESSAGES = 10_000
_LIBRARIES = ("chardet", "chardetng-py", "numpy", "pyarrow")  # those that read a bundle


def may_have_receipt(
    file_format: Format, files: Sequence[InputFile], options: CommitOptions
) -> bool:
    is_large = sum(file.size for file in files) >= LEAST_BYTES
    return file_format.is_repeatable and is_large and not (options.add or options.dry_run)


class RepeatableImport:
    """One import that may be answered from a receipt, or else may leave one."""

    def __init__(
        self, files: Sequence[InputFile], options: CommitOptions, read_as: Sequence[object]
    ) -> None:
        """`files` are those of `options.file_hash`. `read_as` is all that says how to read them."""
        self._files = files
        self._options = options
        names = [(file.name, file.named_by_user) for file in files]
        self._input = [options.file_hash, names, read_as, _reader_version()]
        self._digest_before = self._digest()
        self._answers: list[_Answer] = []
        self._problems: list[Problem] = []
        self._warnings: list[str] = []
        self._hashing = ThreadPoolExecutor(1)
        self._hash_after_reading: Future[str]

    def commit(self, read: Callable[[ReadContext], Batch], context: ReadContext) -> CommitResult:
        """Commit the batch that `read` gives, unless the source's receipt makes that needless."""
        if repeated := self._from_receipt(context):
            return repeated
        with self._hashing:
            # The batch gets no name here, so that the write path can free it early.
            committed = commit(self._read(read, context), self._options, context.progress)
        self._leave_receipt(committed)
        return committed

    def _from_receipt(self, context: ReadContext) -> CommitResult | None:
        """If the source's receipt holds, do and report what a full import would."""
        receipts = Receipt.objects.filter(source__name=self._options.source)
        receipt = receipts.filter(digest=self._digest_before).first()
        if receipt is None:
            return None
        with write_lock():
            if self._digest() != receipt.digest:
                return None
            committed = commit_unchanged(self._options)
        problems, warnings = json.loads(receipt.messages)
        context.problems.extend(Problem(*problem) for problem in problems)
        context.warnings.extend(warnings)
        return committed

    def _read(self, read: Callable[[ReadContext], Batch], context: ReadContext) -> Batch:
        """Read the batch, and note what the format asks of the catalog and what it reports."""
        lookup = cast(CatalogLookup, _NotingLookup(context.lookup, self._answers))
        earlier_problems = len(context.problems)
        earlier_warnings = len(context.warnings)
        batch = read(replace(context, lookup=lookup))
        self._hash_after_reading = self._hashing.submit(fingerprint, self._files)
        self._problems = context.problems[earlier_problems:]
        self._warnings = context.warnings[earlier_warnings:]
        return batch

    def _leave_receipt(self, committed: CommitResult) -> None:
        """Store a receipt, if the same import would now read the same and change nothing."""
        if len(self._problems) + len(self._warnings) > _MOST_MESSAGES:
            return
        # The import has succeeded, even if its files have gone or another writer is at work.
        with suppress(BadInputError, BusyError):
            digest = self._digest()
            if committed.revision:
                is_settled = _is_settled(committed.revision, committed)
            else:
                is_settled = digest == self._digest_before
            source = Source.objects.filter(name=self._options.source).first()
            if not (source and is_settled and self._would_read_the_same()):
                return
            messages = json.dumps([list(map(astuple, self._problems)), self._warnings])
            with write_lock(wait=False):
                Receipt(source=source, digest=digest, messages=messages).save()

    def _would_read_the_same(self) -> bool:
        """Whether the files stayed the same while they were read, and the catalog answers alike."""
        lookup = SnapshotLookup(CatalogReader.unrestricted, without=self._options.source)
        return self._hash_after_reading.result() == self._options.file_hash and all(
            getattr(lookup, question)(*arguments) == answer
            for question, arguments, answer in self._answers
        )

    def _digest(self) -> str:
        """A digest of the input, and of the catalog as it is now."""
        latest = Revision.objects.order_by("-id").values_list("key").first()
        # These change without a revision.
        types = EntityType.objects.order_by("id").values_list("id", "name", "role")
        tags = Tag.objects.order_by("id").values_list("id", "name", "deleted_in")
        lists = Source.objects.filter(kind=Source.Kind.LIST).values_list("name")
        described = repr([self._input, latest, list(types), list(tags), list(lists)])
        return hashlib.sha256(described.encode()).hexdigest()


def _is_settled(revision: int, committed: CommitResult) -> bool:
    """Whether the batch of this revision would change nothing if it were committed again.

    That is not sure of a batch that met a merge or moved people's work: what is done about those
    depends on what the source claimed before.
    """
    if revision != Revision.next_id() - 1 or committed.following.moves or not len(committed.ids):
        return False
    merged = read_columns(Redirect.objects.filter(valid_at(revision - 1)), "old", "new")
    return not np.isin(np.concatenate(merged), committed.ids).any()


_Answer = tuple[str, tuple[object, ...], object]  # a lookup's method, its arguments and its result


class _NotingLookup:
    """Passes each question on to a lookup, and adds it to `answers`."""

    def __init__(self, lookup: CatalogLookup, answers: list[_Answer]) -> None:
        self._lookup = lookup
        self._answers = answers

    def __getattr__(self, question: str) -> Callable[..., Any]:
        def ask(*arguments: object) -> Any:
            answer = getattr(self._lookup, question)(*arguments)
            self._answers.append((question, arguments, answer))
            return answer

        return ask


@cache
def _reader_version() -> str:
    """A digest of the code that imports. A version number would miss a change between releases."""
    digest = hashlib.sha256(repr([sys.version, *map(version, _LIBRARIES)]).encode())
    for package in (catalog, lineage):
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()
