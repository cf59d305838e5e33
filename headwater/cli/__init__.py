"""The `headwater` command. Each command imports what it needs, so that `--help` is quick."""

import gc
import io
import sys
from collections.abc import Callable
from typing import Any

import typer
from typer.core import TyperGroup

from catalog.frames import call_in_one_block
from headwater.cli import (
    accounts,
    aliases,
    check,
    edits,
    exports,
    health,
    history,
    impact,
    imports,
    lake,
    mcp,
    notices,
    output,
    rules,
    runs,
    scans,
    search,
    server,
    show,
    tags,
    usage,
)
from headwater.cli.base import BAD_INPUT, command

_HELP_OPTIONS = ["-h", "--help"]


def _show_flags_bare(command: Any) -> None:
    """Typer's help would put `<bool>` after each flag, as if it took a value."""
    context = typer.Context(command, help_option_names=_HELP_OPTIONS)
    for parameter in command.get_params(context):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        _show_flags_bare(subcommand)


class _Commands(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        _show_flags_bare(self)


app = typer.Typer(
    cls=_Commands,
    help="Headwater: what feeds what in your data, and what a change will break.",
    epilog="To look around first, run `headwater serve --demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": _HELP_OPTIONS},
)
users = typer.Typer(help="Manage the people who may sign in.", no_args_is_help=True)
assets = typer.Typer(
    help="Record and list the files that are delivered to a data lake.", no_args_is_help=True
)

_PANELS: dict[str, list[Callable[..., None]]] = {
    "Start here": [scans.scan, imports.import_, impact.impact, check.check, server.serve],
    "Ask": [search.search, show.show, usage.usage, mcp.mcp],
    "Tags": [tags.tag, tags.tagged, tags.suggest],
    "Notices": [notices.watch, notices.watches, notices.notices],
    "Sources": [history.sources, aliases.alias, runs.runs, runs.prune],
    "Health": [health.health, edits.accept, edits.dismiss, aliases.part],
    "Edits and history": [
        edits.edit,
        edits.edge,
        edits.rename,
        history.history,
        history.diff,
        history.undo,
    ],
    "Data lakes": [lake.transfer_query, lake.deploy],
    "Access": [accounts.token, accounts.group, accounts.grant],
    "Running": [
        server.worker,
        server.status,
        server.migrate,
        exports.export,
        exports.backup,
        exports.restore,
    ],
}
for panel, functions in _PANELS.items():
    for function in functions:
        name = function.__name__.rstrip("_").replace("_", "-")
        app.command(name, rich_help_panel=panel)(command(function))
app.add_typer(rules.app, name="rule", rich_help_panel="Tags")
app.add_typer(notices.addresses, name="address", rich_help_panel="Notices")
app.add_typer(assets, name="asset", rich_help_panel="Data lakes")
assets.command("add")(command(lake.add_asset))
assets.command("list")(command(lake.list_assets))
app.add_typer(users, name="user", rich_help_panel="Access")
users.command("add")(command(accounts.add_user))
users.command("link")(command(accounts.link))


def main() -> None:
    """Run the command line. With --json, even bad usage prints a JSON value."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack the letters of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        call_in_one_block(app, prog_name="headwater")
    except SystemExit as ending:
        owes_json = "--json" in sys.argv and not output.json_printed.is_set()
        if ending.code == BAD_INPUT and owes_json:
            output.print_json({"error": "Bad usage. Standard error has the details."})
        raise
    finally:
        gc.freeze()  # or Python would spend a tenth of a second on collecting garbage as it exits
