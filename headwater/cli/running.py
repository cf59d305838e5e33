"""What every command shares: setting up the home, and turning failures into exit statuses."""

import functools
import getpass
from collections.abc import Callable
from typing import Annotated, Any

import typer

from catalog.errors import HeadwaterError
from headwater.cli.output import print_json, say

BAD_INPUT = 2

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
AtRevision = Annotated[
    int | None, typer.Option(metavar="REVISION", min=1, max=2**31 - 1, help="As it was then.")
]
EntityName = Annotated[
    str, typer.Argument(metavar="ENTITY", help="A path, or a dotted tail like customers.email.")
]


def command(function: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(function)
    def run(**arguments: Any) -> None:
        from django.core.exceptions import ImproperlyConfigured
        from django.db import DatabaseError

        from headwater.startup import start

        try:
            start()
            function(**arguments)
        except (HeadwaterError, ImproperlyConfigured, DatabaseError, UnicodeEncodeError) as error:
            message = _in_words(error, from_database=isinstance(error, DatabaseError))
            say(message, "red")
            if arguments.get("as_json"):
                print_json({"error": message})
            raise typer.Exit(BAD_INPUT) from None

    return run


def _in_words(error: Exception, *, from_database: bool) -> str:
    if isinstance(error, UnicodeEncodeError):
        return "An argument holds bytes that are not text in this terminal's encoding."
    return f"The database failed: {error}" if from_database else str(error)


def author() -> str:
    try:
        return f"{getpass.getuser()} (command line)"
    except (KeyError, OSError):  # a container's user may have no name
        return "command line"
