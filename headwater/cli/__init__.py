"""The `headwater` command. Each command imports what it needs, so that `--help` is quick."""

import io
import sys

import typer

from headwater.cli import accounts, impact, importing, search, serving, show
from headwater.cli.running import command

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
app.command()(command(accounts.token))
app.command()(command(accounts.grant))
app.add_typer(users, name="user")
users.command("add")(command(accounts.add_user))
users.command("link")(command(accounts.link))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack the letters of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="headwater")
