from typing import Annotated

import typer
from typer import Option

from headwater.cli.base import FOUND_SOMETHING, AsJson, view_at
from headwater.cli.output import print_json, print_table, print_text


def health(
    kinds: Annotated[
        list[str] | None, Option("--kind", help="Only this check. May repeat.")
    ] = None,
    limit: Annotated[int, Option(metavar="N", min=0, help="How many of each kind to list.")] = 10,
    strict: Annotated[bool, Option("--strict", help="Exit with 1 if anything is found.")] = False,
    as_json: AsJson = False,
) -> None:
    """List what may be wrong or missing in the catalog. --json lists all of it."""
    from lineage.health.checks import CHECKS, health_as_json

    report = health_as_json(view_at(), kinds or (), slice(None if as_json else limit))
    if as_json:
        print_json(report)
    else:
        print_table(
            ("Provider", "Datasets with lineage", "Columns with lineage"),
            (
                (
                    c["provider"],
                    *(f"{c[f'{n}_with_lineage']:,} of {c[n]:,}" for n in ("datasets", "columns")),
                )
                for c in report["coverage"]
            ),
        )
        for kind, total in report["totals"].items():
            lines = [
                f"{f['path']}  {f['message']}".strip()
                for f in report["findings"]
                if f["kind"] == kind
            ]
            if total:
                print_text(f"\n{CHECKS[kind].title} ({kind}): {total:,}", "bold")
            for line in lines + [f"and {total - limit:,} more"] * (0 < limit < total):
                print_text(f"  {line}")
        if not any(report["totals"].values()):
            print_text("\nNothing was found.")
    if strict and any(report["totals"].values()):
        raise typer.Exit(FOUND_SOMETHING)
