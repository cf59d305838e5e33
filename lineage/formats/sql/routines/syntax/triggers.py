"""What stands before the body of a trigger, in every dialect but T-SQL."""

from dataclasses import replace
from typing import Literal

from lineage.formats.sql.dialects import Name, QualifiedName
from lineage.formats.sql.routines.syntax import form
from lineage.formats.sql.routines.syntax.stream import Stream, phrase

_PROPERTY = phrase(
    r"(NOT )?DEFERRABLE|INITIALLY (DEFERRED|IMMEDIATE)|FOR( EACH)? STATEMENT|MODE DB2SQL",
    r"(FROM|FOLLOWS|PRECEDES) \S+( [.,] \S+)*|ENABLE|DISABLE|(FORWARD |REVERSE )?CROSSEDITION",
    r"(NOT )?SECURED|REFERENCING|PARENT( AS)? \S+",
)
_EACH_ROW = phrase(r"FOR( EACH)? ROW")
_NEW = phrase(r"NEW(_TABLE| TABLE| ROW)?( AS)?")
_OLD = phrase(r"OLD(_TABLE| TABLE| ROW)?( AS)?")
_NO_TABLE = phrase(r"(PLUGGABLE )?DATABASE|(\S+ \. )?SCHEMA")


def with_trigger(stream: Stream, routine: form.Routine) -> form.Routine:
    """Read from a trigger's name up to its body."""
    timing = _timing(stream)
    events, columns = _events(stream.skip_until("ON"))
    stream.expect("ON")
    table: QualifiedName = ()
    if not events:  # PostgreSQL's event trigger
        events = (stream.advance().word,)
    elif stream.rules.name != "oracle" or not stream.accept_phrase(_NO_TABLE):
        table = stream.qualified_name()

    new_names = [stream.rules.sql_name("NEW")]
    old_names = [stream.rules.sql_name("OLD")]
    is_for_each_row = stream.rules.name == "sqlite" or timing == "instead"
    while True:
        if stream.accept_phrase(_EACH_ROW):
            is_for_each_row = True
        elif stream.accept_phrase(_NEW):
            new_names.append(stream.name())
        elif stream.accept_phrase(_OLD):
            old_names.append(stream.name())
        elif not stream.accept_phrase(_PROPERTY):
            break

    condition = None
    if stream.accept("WHEN"):
        is_bare = stream.rules.name == "sqlite" or not stream.at("(")
        condition = (stream.until("BEGIN", "EXECUTE") if is_bare else stream.bracketed()).span()
    trigger = form.Trigger(
        table=table,
        timing=timing,
        events=events,
        columns=columns,
        is_for_each_row=is_for_each_row,
        new_names=tuple(dict.fromkeys(new_names)),
        old_names=tuple(dict.fromkeys(old_names)),
    )
    return replace(routine, trigger=trigger, condition=condition if table else None)


def _timing(stream: Stream) -> Literal["before", "after", "instead"]:
    stream.accept("NO", "CASCADE")
    if stream.accept("INSTEAD", "OF"):
        return "instead"
    if stream.accept("AFTER"):
        return "after"
    stream.accept_any("BEFORE", "FOR")  # a compound trigger, too, can change the new row
    return "before"


def _events(stream: Stream) -> tuple[tuple[str, ...], tuple[Name, ...]]:
    """Read `INSERT OR UPDATE OF a, b`."""
    events = []
    columns = []
    while not stream.is_done:
        events.append(stream.advance().word)
        if stream.accept("OF"):
            columns += [item.name() for item in stream.until("OR").items()]
        stream.accept("OR")
    return tuple(events), tuple(columns)
