"""The command health."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from headwater.cli.base import FOUND_SOMETHING, AsJson, reader_at
from headwater.cli.changes import print_list
from headwater.cli.output import print_json, print_table, print_text

if TYPE_CHECKING:
    from lineage.health.checks import Health


def health(
    kinds: Annotated[
        list[str] | None, Option("--kind", help="Only this check. May repeat.")
    ] = None,
    limit: Annotated[int, Option(metavar="N", min=0, help="How many of each kind to list.")] = 10,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 if anything is found.")] = False,
    as_json: AsJson = False,
) -> None:
    """List what may be wrong or missing in the catalog. --json lists all of it."""
    from lineage.health.checks import health_of

    answer = health_of(reader_at(), kinds or ())
    if as_json:
        from lineage.health.serializers import HealthSerializer
        from lineage.serializers import serialize

        print_json(serialize(HealthSerializer, answer))
    else:
        _print_health(answer, limit)
    if strict and any(answer.totals.values()):
        raise typer.Exit(FOUND_SOMETHING)


def _print_health(answer: "Health", limit: int) -> None:
    rows = [
        (
            coverage.provider.path,
            f"{coverage.datasets_with_lineage:,} of {coverage.datasets:,}",
            f"{coverage.columns_with_lineage:,} of {coverage.columns:,}",
        )
        for coverage in answer.coverage
    ]
    print_table(("Provider", "Datasets with lineage", "Columns with lineage"), rows)
    for result in answer.results:
        lines = [f"{found.path}  {found.message}".strip() for found in result.findings[:limit]]
        print_list(f"{result.title} ({result.kind})", result.total, lines)
    if not any(answer.totals.values()):
        print_text("\nNothing was found.")
