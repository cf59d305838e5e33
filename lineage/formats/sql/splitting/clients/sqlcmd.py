"""SQL Server's sqlcmd, and the same commands in Management Studio and in SSDT projects."""

import re

from lineage.formats.sql.splitting.clients.base import (
    Client,
    ClientCommand,
    Handler,
    Include,
    Session,
    command,
    ignore,
    include,
    run_shell,
    send,
)

_HARMLESS = r"on\s+error|connect|out|error|perftrace|listvar|list|serverlist|xml|help|quit|reset"


def _setvar(argument: str, session: Session) -> None:
    if found := re.match(r'\s*(\S+)\s*(?:"((?:[^"]|"")*)"|(\S+))?', argument):
        value = found[3] if found[2] is None else found[2].replace('""', '"')
        session.define(found[1].lower(), value)


def _read(argument: str, session: Session) -> Include:
    return include(re.sub(r"\s--.*", "", argument), session)


def _line(name: str, handler: Handler = ignore, argument: str = r"[^\n]*+") -> ClientCommand:
    return command(name, handler, argument, interrupts=True, starts_line=True)


CLIENT = Client(
    commands=(
        _line("GO", send, r"(?:[ \t]+(?:\d+|\$\(\w+\)))?[ \t;]*+(?=--|/\*|\ufeff|$)"),
        _line(r":r\b", _read),
        _line(r":setvar\b", _setvar),
        _line(r":?!!", run_shell),
        _line(rf":(?:{_HARMLESS})\b"),
        _line(":exit", send, r"[ \t]*+(?:\(\s*\))?"),
    ),
    interrupters=frozenset({"GO", ":", "!"}),
    variable=lambda mark: r"\$\(([\w-]+)\)",
)
