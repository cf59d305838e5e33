import sys
from enum import StrEnum
from typing import Annotated

import typer
from typer import Argument, Option

from catalog.errors import HeadwaterError
from headwater.cli.output import print_json, print_table, print_text, say
from headwater.cli.running import AsJson, EntityName, author

UserName = Annotated[str, Argument(metavar="USER")]


class Role(StrEnum):
    VIEWER = "viewer"
    STEWARD = "steward"
    ADMIN = "admin"


def add_user(
    name: Annotated[str, Argument(metavar="NAME")],
    role: Annotated[
        Role, Option(help="Viewers read, stewards also curate, admins also import and manage.")
    ] = Role.VIEWER,
    password_stdin: Annotated[
        bool, Option("--password-stdin", help="Read the password from standard input.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Add a user."""
    from catalog.access import accounts

    if password_stdin:
        password = sys.stdin.readline().rstrip("\r\n")
    elif sys.stdin.isatty():
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        raise HeadwaterError("There is no terminal to ask for a password. Use --password-stdin.")
    user = accounts.add_user(name, role.value, password, by=author())
    say(f"Added {user} as {user.role}.")
    if as_json:
        print_json({"name": user.username, "role": user.role})


def link(
    user: UserName,
    url: Annotated[str, Option(help="Where the server is reached.")] = "http://127.0.0.1:8000",
    as_json: AsJson = False,
) -> None:
    """Print a link that signs a user in once, such as after a forgotten password."""
    from catalog.access.accounts import user_named
    from frontend.accounts.links import sign_in_link

    made = sign_in_link(url, user_named(user))
    print_json({"url": made}) if as_json else print_text(made)


def token(user: UserName, as_json: AsJson = False) -> None:
    """Make credentials with which a program acts as a user."""
    from catalog.access.accounts import issue_token, user_named

    made, bearer = issue_token(user_named(user), by=author())
    credentials = {"token": bearer, "key_id": made.key_id, "key_secret": made.key_secret}
    if as_json:
        print_json(credentials)
    else:
        print_table(("Credential", "Value"), credentials.items())
        say("Send it as “Authorization: Bearer TOKEN”. It is not shown again.")


def grant(
    holder: Annotated[str, Argument(metavar="USER_OR_GROUP")],
    path: EntityName,
    as_json: AsJson = False,
) -> None:
    """Let a user or group see an entity and all below it, and only what is granted."""
    from catalog.access import accounts
    from catalog.access.gate import full_view
    from catalog.entities.describe import describe_one
    from catalog.entities.naming import resolve

    view = full_view()
    entity = describe_one(view, resolve(view, path))
    accounts.grant(holder, entity, by=author())
    say(f"Granted {entity.path} to {holder}.")
    if as_json:
        print_json({"holder": holder, "entity": entity.as_json()})
