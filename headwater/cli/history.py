from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from catalog.errors import HeadwaterError, quoted
from catalog.words import pluralise
from headwater.cli.base import AsJson, editor, view_at
from headwater.cli.changes import print_counts, print_lists, print_preview
from headwater.cli.output import print_json, print_table, print_text, say

if TYPE_CHECKING:
    from lineage.imports.files import ImportResult

Limit = Annotated[int, Option(metavar="N", min=0, help="How many to list.")]


def history(
    entity: Annotated[str | None, Argument(metavar="[ENTITY]", help="Only this one's.")] = None,
    limit: Limit = 20,
    as_json: AsJson = False,
) -> None:
    """List the revisions, newest first."""
    from catalog.read.revisions import recent_revisions, revision_as_json

    reader = view_at()
    if entity is None:
        total = recent_revisions(reader).count()
        results = list(map(revision_as_json, recent_revisions(reader)[:limit]))
    else:
        entries = reader.history(reader.resolve(entity, or_vanished=True))
        total = len(entries)
        results = [event.as_json() for event in entries[:limit]]
    if as_json:
        print_json({"total": total, "results": results})
        return
    print_table(
        ("Revision", "Time", "Source", "By", "What"),
        (
            (r["revision"], r["time"][:16].replace("T", " "), r["source"], r["author"], line)
            for r in results
            for line in ([r["summary"]] if entity is None else r["changes"] + ["…"] * r["more"])
        ),
    )
    if total > limit:
        say(f"There are {pluralise(total, 'revision')}; --limit lists more.")


def diff(
    before: Annotated[str, Argument(metavar="REVISION", help="A number or a date. 0 is empty.")],
    after: Annotated[str, Argument(metavar="REVISION")],
    within: Annotated[
        str | None, Option(metavar="ENTITY", help="Only this and all below it.")
    ] = None,
    limit: Limit = 20,
    as_json: AsJson = False,
) -> None:
    """List what differs between two revisions. --json lists all of it."""
    from lineage.diff.comparison import comparison_of
    from lineage.diff.lists import diff_as_json, listings

    comparison = comparison_of(view_at(before), view_at(after), within)
    if as_json:
        print_json(diff_as_json(comparison))
    elif not print_lists([found.as_json(slice(limit)) for found in listings(comparison)[0]]):
        print_text("There is no difference.")


def undo(
    revision: Annotated[int, Argument(metavar="REVISION", min=0, max=2**31 - 1)],
    as_json: AsJson = False,
) -> None:
    """Take a revision back, as a new revision."""
    from catalog.write import undo as undoing
    from lineage.imports.files import finish

    result = finish(undoing.undo(revision, editor()))
    _report(result, f"Undid revision {revision}, as revision {result.revision}.", as_json=as_json)


def sources(
    remove: Annotated[
        str | None, Option(metavar="NAME", help="End all that this source claims.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would go.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the sources and how fresh they are, or remove one."""
    from catalog.read import sources as known
    from catalog.write.sources import remove_source
    from lineage.imports.files import finish

    if remove is not None:
        result = finish(remove_source(remove, editor(), dry_run=dry_run))
        done = f"Removed {quoted(remove)}. `headwater undo {result.revision}` brings it back."
        _report(result, done if result.revision else "Nothing was changed.", as_json=as_json)
    elif dry_run:
        raise HeadwaterError("--dry-run goes only with --remove.")
    elif as_json:
        print_json({"results": [source.as_json() for source in known.sources(view_at())]})
    else:
        print_table(
            ("Source", "Entities", "Edges", "Revision", "Last spoke", ""),
            (
                (
                    s.name,
                    f"{s.entities:,}",
                    f"{s.edges:,}",
                    s.revision,
                    f"{s.checked_at:%Y-%m-%d %H:%M}",
                    s.standing,
                )
                for s in known.sources(view_at())
            ),
        )


def _report(result: "ImportResult", headline: str, *, as_json: bool) -> None:
    if as_json:
        print_json(result.as_json())
        return
    print_text(headline)
    print_counts(result.change)
    if result.preview:
        print_preview(result.preview)
