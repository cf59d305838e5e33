"""Removes a source from the catalog."""

from catalog.batch.builder import BatchBuilder
from catalog.database.lock import write_lock
from catalog.errors import HeadwaterError, NotFoundError, quoted
from catalog.models import Source
from catalog.write.commit import CommitOptions, CommitResult, commit
from catalog.write.editor import Editor


def remove_source(name: str, editor: Editor, *, dry_run: bool = False) -> CommitResult:
    """End all that a source claims. Its history stays, and undo brings it back."""
    source = Source.objects.filter(name=name).first()
    if source is None:
        raise NotFoundError(f"There is no source {quoted(name)}.")
    if source.kind == Source.Kind.PEOPLE:
        raise HeadwaterError("Edits by hand are taken back one at a time, with undo.")
    options = CommitOptions(
        source=name,
        author=editor.name,
        source_kind=Source.Kind(source.kind),
        dry_run=dry_run,
        allow_mass_removal=True,
        summary="Removed the source",
    )
    with write_lock(wait=editor.wait):
        return commit(BatchBuilder().build(), options)
