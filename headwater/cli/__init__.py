"""The `headwater` command. Each command imports what it needs, so that `--help` is quick."""

import io
import sys

import typer

from headwater.cli import accounts, impact, importing, output, search, serving, show, tags
from headwater.cli.running import BAD_INPUT, command

app = typer.Typer(
    help="Headwater: what feeds what in your data, and what a change will break.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
users = typer.Typer(help="Manage the people who may sign in.", no_args_is_help=True)

app.command()(command(serving.serve))
app.command()(command(serving.worker))
app.command("import")(command(importing.import_))
app.command()(command(impact.impact))
app.command()(command(search.search))
app.command()(command(show.show))
app.command()(command(tags.tag))
app.command()(command(tags.tagged))
app.command()(command(tags.suggest))
app.command()(command(accounts.token))
app.command()(command(accounts.grant))
app.add_typer(users, name="user")
users.command("add")(command(accounts.add_user))
users.command("link")(command(accounts.link))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack the letters of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="headwater")
    except SystemExit as ending:
        if ending.code == BAD_INPUT and "--json" in sys.argv and not output.json_printed.is_set():
            output.print_json({"error": "Bad usage. Standard error has the details."})
        raise
