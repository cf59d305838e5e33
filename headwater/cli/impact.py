import sys
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

from typer import Option

from catalog.errors import HeadwaterError
from catalog.words import join_phrases, pluralise
from headwater.cli.base import AsJson, AtRevision, EntityName, view_at
from headwater.cli.output import print_json, print_table, print_text

if TYPE_CHECKING:
    from lineage.impact.answer import Impact
    from lineage.impact.rollup import Group

_COLUMNS_SHOWN = 4


def impact(
    entity: EntityName,
    upstream: Annotated[bool, Option("--upstream", help="What feeds it instead.")] = False,
    depth: Annotated[
        int | None, Option(metavar="N", min=0, max=2**31 - 1, help="Stop after this many hops.")
    ] = None,
    at: AtRevision = None,
    why: Annotated[bool, Option("--why", help="List every row with the path to it.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print every row as CSV.")] = False,
    as_json: AsJson = False,
) -> None:
    """List everything that an entity feeds."""
    from lineage.impact import downloads
    from lineage.impact.answer import ImpactQuestion, impact_of

    if as_csv and as_json:
        raise HeadwaterError("Choose either --csv or --json.")
    reader = view_at(at)
    answer = impact_of(reader, ImpactQuestion((reader.resolve(entity),), upstream, depth))
    if as_json:
        print_json(answer.as_json(answer.reached, explain=why))
    elif as_csv:
        sys.stdout.buffer.writelines(downloads.as_csv(answer))
    else:
        _print_report(answer, why=why)


def _print_report(answer: "Impact", *, why: bool) -> None:
    from lineage.impact.messages import emptiness, section_title
    from lineage.impact.rollup import describe_groups, roll_up, summarise

    question = answer.question
    start = answer.reader.describe_one(question.entities[0])
    print_text(f"{question.direction.capitalize()} of {start.path}", "bold")
    if not answer.total:
        print_text(" ".join(emptiness(answer)[1:]))
        return
    units = roll_up(answer)
    summary = summarise(answer, units)
    print_text(f"{summary.sentence}: {pluralise(answer.total, 'entity')} in all.")
    if summary.fields:
        effects = join_phrases(
            [f"{n:,} {effect}" for effect, n in summary.fields_by_effect.items()]
        )
        datasets = pluralise(summary.datasets_with_fields, "dataset")
        print_text(f"{pluralise(summary.fields, 'column')} in {datasets}: {effects}.")
    if why:
        _print_paths(answer)
        return
    groups = describe_groups(answer, units, _COLUMNS_SHOWN)
    for is_first_hop, section in groupby(groups, lambda group: group.is_first_hop):
        print_text(f"\n{section_title(question, first_hop=is_first_hop)}", "bold")
        print_table(
            ("Hops", "Effect", "Type", "Path", "Columns"),
            ((g.hops, g.effect, g.entity.type, g.entity.path, _columns(g)) for g in section),
        )


def _columns(group: "Group") -> str:
    names = [row.entity.name for row in group.members if row.entity.role == "field"]
    return ", ".join(names) + (f" and {group.more:,} more" if names and group.more else "")


def _print_paths(answer: "Impact") -> None:
    for page in answer.pages():
        for row, path in zip(answer.rows(page), answer.paths(page), strict=True):
            steps = "".join(f"\n  {step.effect or 'from':>8}  {step.entity.path}" for step in path)
            print_text(f"\n{row.entity.path} ({row.effect}, {pluralise(row.hops, 'hop')}){steps}")
