"""Functions in FROM that read a file, or run a query on another server."""

import re
from typing import NamedTuple

from sqlglot import exp

from lineage.formats.sql.dialects import DialectRules, Name, QualifiedName
from lineage.formats.sql.objects import places
from lineage.formats.sql.parsing.parser import parse_statement
from lineage.formats.sql.splitting.tokens import Span, tokenize

_READS_FILE = re.compile(r"read_(csv|parquet|json|ndjson|xlsx|files)(_auto)?|(parquet|delta)_scan")
_READS_FILE_IN_CLICKHOUSE = ("s3", "file", "url", "hdfs", "gcs")
_DATABASE = re.compile(r"(?:.*\bdbname\s*=\s*'?)?([\w-]+)(?:'?\s.*|'?)", re.S)


class RemoteQuery(NamedTuple):
    link: Name  # to put before the name of each of its tables
    query: exp.Query


def file_read(call: exp.Expr, function: str, rules: DialectRules) -> QualifiedName:
    """Return a name for the file that a function reads, if that is given as one constant."""
    is_of_clickhouse = rules.name == "clickhouse" and function in _READS_FILE_IN_CLICKHOUSE
    if not (is_of_clickhouse or _READS_FILE.fullmatch(function)):
        return ()
    path = next(call.iter_expressions(), None)
    if path is None or not path.is_string or not path.name:
        return ()
    return (places.AS_FILE, rules.stored_name(path.name))


def remote_query(call: exp.Expr, function: str, rules: DialectRules) -> RemoteQuery | None:
    """Read OPENQUERY(server, 'query') or dblink('connection', 'query'), if both are constants."""
    if function not in ("openquery", "dblink") or len(call.expressions) < 2:
        return None
    server, text = call.expressions[:2]
    if not (text.is_string or isinstance(text, exp.Heredoc | exp.RawString | exp.National)):
        return None
    link = server.name
    if function == "dblink":
        database = _DATABASE.fullmatch(link) if server.is_string else None
        link = database[1] if database else ""
    tokens = tokenize(text.name, rules)
    query = parse_statement(Span(text.name, tokens, 1), rules).tree if tokens else None
    if not link or not isinstance(query, exp.Query):
        return None
    return RemoteQuery(rules.stored_name(places.MARK + link), query)
