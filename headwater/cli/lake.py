from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from catalog.errors import HeadwaterError, quoted
from catalog.limits import ASSET_SIZE, in_words
from catalog.words import pluralise
from headwater.cli.base import AsJson, EntityName, editor, view_at
from headwater.cli.output import print_json, print_table, print_text, say

Day = Annotated[
    datetime | None,
    Option("--date", formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="The business date."),
]
Amount = Annotated[int | None, Option(metavar="N", min=0, max=ASSET_SIZE)]


def add_asset(
    file_name: Annotated[str, Argument(metavar="FILE_NAME", help="A name, or a path.")],
    day: Day = None,
    status: Annotated[str | None, Option(help="Its id or name, such as MovedToDataLake.")] = None,
    size: Amount = None,
    rows: Amount = None,
    errors: Amount = None,
    part: Annotated[list[str] | None, Option(metavar="NAME[=SIZE]", help="Repeat it.")] = None,
    notes: str | None = None,
    as_json: AsJson = False,
) -> None:
    """Register a delivered file, or change one that is registered."""
    from lineage.lake import assets
    from lineage.lake.drops import DatasetAssets, asset_json

    state: dict[str, Any] = {
        "status": status and assets.status_named(status),
        "byte_size": size,
        "rows": rows,
        "validation_errors": errors,
        "parts": dict(map(_part, part or ())),
        "notes": notes,
    }
    given, reader = (
        {name: value for name, value in state.items() if value not in (None, "")},
        view_at(),
    )
    asset = assets.register(reader, file_name, day.date() if day else None, given, editor())
    dataset = reader.describe_one(assets.dataset_of(reader, asset))
    (drop,) = DatasetAssets(reader, dataset.id).drops([asset.date])
    say(
        f"{asset.name} is an asset of {dataset.path}: {asset.get_status_display()}. "
        f"{drop.date} has {drop.files} of {pluralise(drop.expected, 'file')}."
    )
    if as_json:
        print_json(asset_json(asset, dataset) | {"drop": drop.as_json()})


def _part(text: str) -> tuple[str, int | None]:
    name, _, size = text.rpartition("=")
    if not (name and size.isdecimal()):
        return text, None
    if len(size) > 20 or int(size) > ASSET_SIZE:
        raise HeadwaterError(f"The part {quoted(name)} is larger than any file.")
    return name, int(size)


def list_assets(
    entity: EntityName,
    day: Day = None,
    limit: Annotated[int, Option(metavar="N", min=0, max=10_000)] = 20,
    as_json: AsJson = False,
) -> None:
    """List a dataset's latest deliveries, and whether each day is complete."""
    from lineage.lake.drops import DatasetAssets

    reader = view_at()
    found, date = DatasetAssets(reader, reader.resolve(entity)), day.date() if day else None
    if as_json:
        print_json(found.as_json(slice(limit), date))
        return
    rows = [
        (
            drop.date,
            f"{drop.files} of {drop.expected}",
            asset.name,
            asset.get_status_display(),
            "" if asset.byte_size is None else in_words(asset.byte_size),
            "" if asset.validation_errors is None else asset.validation_errors,
        )
        for drop, assets in found.by_day(found.assets(date)[:limit])
        for asset in assets
    ]
    print_table(("Date", "Drop", "File", "Status", "Size", "Errors"), rows)
    say(f"{len(rows):,} of {pluralise(found.total, 'asset')}.")


def transfer_query(
    entity: EntityName,
    file: Annotated[str, Option(metavar="PATH", help="Where Spark finds the file.")] = "",
    day: Day = None,
    as_json: AsJson = False,
) -> None:
    """Print the Spark SQL that creates a lake's table and loads a file into it."""
    from lineage.lake import transfer

    reader = view_at()
    path = file if not file or ":" in file else str(Path(file).absolute())
    _print(
        transfer.transfer_query(reader, reader.resolve(entity), path, day.date() if day else None),
        as_json,
    )


def deploy(
    entity: EntityName,
    done: Annotated[bool, Option("--done", help="Record that it has been deployed.")] = False,
    client: Annotated[bool, Option("--client", help="Print the client's CREATE TABLE.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say whether a lake's table must be deployed again, and print the SQL that does it."""
    from lineage.lake.deployment import deployment_of, mark_deployed

    reader = view_at()
    dataset = reader.resolve(entity)
    if done:
        mark_deployed(reader, dataset, editor())
    found = deployment_of(reader, dataset)
    say(found.reason or "It is deployed as it stands.")
    if as_json:
        print_json(found.as_json())
    elif client or not done:
        _print([found.client_table] if client else found.statements, as_json=False)


def _print(statements: list[str], as_json: bool) -> None:
    from lineage.lake.literals import script

    if as_json:
        print_json({"statements": statements})
    else:
        print_text(script(statements))
