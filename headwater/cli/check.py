import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from catalog.errors import BadInputError, HeadwaterError
from headwater.cli.base import FOUND_SOMETHING, AsJson, Dialect, Provider, Schema, view_at
from headwater.cli.output import print_json, print_table, print_text

if TYPE_CHECKING:
    from lineage.formats.base import SqlOptions

_STYLES = {"safe": "green", "unknown": "yellow", "breaks": "red"}


def check(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE.sql...", help="In their order.")],
    dialect: Dialect = None,
    provider: Provider = None,
    schema: Schema = None,
    markdown: Annotated[bool, Option("--markdown", help="Print a pull-request comment.")] = False,
    server: Annotated[
        str | None, Option(metavar="URL", help="Ask this Headwater, with HEADWATER_TOKEN.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Tell what a migration will break. Exits 0 only if it is safe."""
    from lineage.check.summary import as_markdown
    from lineage.formats.base import SqlOptions

    if markdown and as_json:
        raise HeadwaterError("Choose either --markdown or --json.")
    files, options = _read(paths), SqlOptions(dialect, provider, schema)
    if server:
        result = _ask(server, files, options)
    else:
        from lineage.check.verdicts import check_migration

        result = check_migration(view_at(), files, options).as_json()
    if as_json:
        print_json(result)
    elif markdown:
        sys.stdout.write(as_markdown(result))
    else:
        _print(result)
    if result["verdict"] != "safe":
        raise typer.Exit(FOUND_SOMETHING)


def _read(paths: list[Path]) -> list[tuple[str, str]]:
    from lineage.formats.base import ReadContext
    from lineage.formats.files import files_at
    from lineage.formats.sql.scripts import in_reading_order, text_of

    reading = ReadContext()
    try:
        files = (file for path in paths for file in in_reading_order(files_at([path]), reading))
        return [(file.name, text_of(file, reading)) for file in files]
    except BadInputError as error:
        raise HeadwaterError(str(error.problems[0])) from None


def _ask(server: str, files: list[tuple[str, str]], options: "SqlOptions") -> Any:
    from headwater.client import post

    body = {name: value for name, value in vars(options).items() if value}
    result = post(server, "check", body | {"files": [{"name": n, "sql": sql} for n, sql in files]})
    if not (isinstance(result, dict) and result.get("verdict") in _STYLES):
        raise HeadwaterError(f"{server} gave no verdict.")
    return result


def _print(result: dict[str, Any]) -> None:
    from lineage.check.summary import headline, notes, table_of, title

    for change in result["changes"]:
        print_text(
            f"{change['verdict'].upper()}  {title(change)}", f"bold {_STYLES[change['verdict']]}"
        )
        print_text("\n".join([f"{change['file']}, line {change['line']}", *notes(change)]))
        header, *rows = table_of(change)
        if rows:
            print_table(header, rows)
        print_text()
    print_text(headline(result), f"bold {_STYLES[result['verdict']]}")
