"""Reads the statements that attach an index, a policy or a publication to a table."""

from collections.abc import Iterator

from catalog.vocabulary import ConstraintKind as Kind
from lineage.formats.sql.dialects import QualifiedName
from lineage.formats.sql.routines.syntax.stream import Stream
from lineage.formats.sql.schema.alterations.elements import index_options
from lineage.formats.sql.schema.alterations.model import Action, Alteration
from lineage.formats.sql.schema.alterations.phrases import (
    accept_drop_options,
    accept_if_exists,
    key_list,
    words_in,
)
from lineage.formats.sql.schema.constraints import CREATED_AS_INDEX, Constraint, fold
from lineage.formats.sql.splitting.tokens import name_at


def create_index(stream: Stream) -> Iterator[Alteration]:
    kind = Kind.UNIQUE if "UNIQUE" in stream.words[: stream.position] else Kind.INDEX
    stream.accept("CONCURRENTLY")
    if_exists = accept_if_exists(stream)
    name = "" if stream.at("ON") else fold(stream.qualified_name()[-1])
    stream.until("ON")
    stream.expect("ON")
    stream.accept_any("ONLY", "TABLE")
    table = stream.qualified_name()
    lists_keys = not {"WITH", "TYPE"} & set(stream.until("(").words) and not stream.is_done
    columns, words = key_list(stream) if lists_keys else ((), frozenset[str]())
    index = Constraint(kind, name, columns, words | index_options(stream) | {CREATED_AS_INDEX})
    yield Alteration(Action.ADD_CONSTRAINT, table, constraint=index, if_exists=if_exists)


def create_statistics(stream: Stream) -> Iterator[Alteration]:
    accept_if_exists(stream)
    name = "" if stream.at("ON") else fold(stream.qualified_name()[-1])
    stream.until("ON")
    stream.expect("ON")
    if stream.has("FROM"):
        words = words_in(stream.until("FROM").tokens)
        stream.expect("FROM")
        table = stream.qualified_name()
    else:
        table = stream.qualified_name()
        words = words_in(stream.until("WITH").tokens)
    statistics = Constraint(Kind.STATISTICS, name, words=words)
    yield Alteration(Action.ADD_CONSTRAINT, table, constraint=statistics)


def drop_index(stream: Stream) -> Iterator[Alteration]:
    """Read DROP INDEX or DROP STATISTICS, which name their table only in some dialects."""
    kind = Kind.INDEX if stream.peek(-1) == "INDEX" else Kind.STATISTICS
    stream.accept("CONCURRENTLY")
    if_exists = accept_if_exists(stream)
    for item in stream.items():
        name = item.qualified_name()
        table = name[:-1] if item.rules.name == "tsql" else ()
        if item.accept("ON"):
            table = item.qualified_name()
            item.until("DROP", "ALTER", "EXEC")
        cascades = accept_drop_options(item)
        item.expect_end()
        yield Alteration(
            Action.DROP_CONSTRAINT,
            table or name,
            constraint=Constraint(kind, fold(name[-1])),
            kind="TABLE" if table else "INDEX",
            cascades=cascades,
            if_exists=if_exists,
        )


def alter_index(stream: Stream) -> Iterator[Alteration]:
    accept_if_exists(stream)
    name = stream.qualified_name()
    if stream.accept("RENAME", "TO"):
        index = Constraint(Kind.INDEX, fold(name[-1]))
        new_name = (stream.name(),)
        yield Alteration(
            Action.RENAME_CONSTRAINT, name, new_name=new_name, constraint=index, kind="INDEX"
        )
    else:
        switches_off = stream.has("DISABLE", "UNUSABLE")
        yield Alteration(Action.CHANGE if switches_off else Action.NONE, name, kind="OTHER")


def policy(stream: Stream) -> Iterator[Alteration]:
    """Read CREATE, ALTER or DROP POLICY. An altered policy keeps the columns that it had."""
    if_exists = accept_if_exists(stream)
    name = fold(stream.name())
    stream.expect("ON")
    table = stream.qualified_name()
    named = Constraint(Kind.POLICY, name)
    if stream.words[0] == "DROP":
        yield Alteration(Action.DROP_CONSTRAINT, table, constraint=named, if_exists=if_exists)
    elif stream.accept("RENAME", "TO"):
        new_name = (stream.name(),)
        yield Alteration(Action.RENAME_CONSTRAINT, table, new_name=new_name, constraint=named)
    else:
        stream.until("USING", "CHECK")
        stream.accept_any("USING", "CHECK")
        conditions = stream.rest()
        named.words = words_in(conditions.tokens)
        named.references = _tables_in(conditions)
        yield Alteration(Action.ADD_CONSTRAINT, table, constraint=named)


def _tables_in(condition: Stream) -> tuple[QualifiedName, ...]:
    """List what may be the tables of a condition's subqueries. Those not found are passed over."""
    if "FROM" not in condition.words:
        return ()
    names = []
    for position, word in enumerate(condition.words[:-1]):
        is_start = word in ("FROM", "JOIN", "ONLY", ",", "(")
        if is_start and (name := name_at(condition.tokens, position + 1, condition.rules)):
            names.append(name)
    return tuple(dict.fromkeys(names))


def security_policy(stream: Stream) -> Iterator[Alteration]:
    """Read SQL Server's CREATE SECURITY POLICY p ADD FILTER PREDICATE f(column) ON t."""
    name = fold(stream.qualified_name()[-1])
    for item in stream.items():
        item.expect("ADD")
        item.until("PREDICATE")
        item.expect("PREDICATE")
        constraint = Constraint(Kind.POLICY, name, words=words_in(item.until("ON").tokens))
        item.expect("ON")
        yield Alteration(Action.ADD_CONSTRAINT, item.qualified_name(), constraint=constraint)


def publication(stream: Stream) -> Iterator[Alteration]:
    name = stream.name()
    verb = stream.accept_any("FOR", "ADD", "SET", "DROP")
    if not stream.at("TABLE"):
        is_new = stream.words[0] == "CREATE" or verb == "ADD" or stream.at("OWNER")
        yield Alteration(Action.NONE if is_new else Action.CHANGE, (name,), kind="OTHER")
        return
    if verb == "SET":
        yield Alteration(Action.CHANGE, (name,), kind="OTHER")
    action = Action.DROP_CONSTRAINT if verb == "DROP" else Action.ADD_CONSTRAINT
    for item in stream.until("WITH").items():
        if item.accept("TABLES"):
            continue
        item.accept("TABLE")
        item.accept("ONLY")
        table = item.qualified_name()
        constraint = Constraint(Kind.PUBLICATION, fold(name), words=words_in(item.rest().tokens))
        yield Alteration(action, table, constraint=constraint)


def drop_publication(stream: Stream) -> Iterator[Alteration]:
    if_exists = accept_if_exists(stream)
    for item in stream.items():
        name = item.name()
        constraint = Constraint(Kind.PUBLICATION, fold(name))
        yield Alteration(
            Action.DROP_CONSTRAINT,
            (name,),
            constraint=constraint,
            kind="INDEX",
            if_exists=if_exists,
        )
