"""The commands of the programs that run scripts, such as psql, SQL*Plus and sqlcmd.

`client_of` gives a dialect's `Client`: the commands that it takes, and how it writes variables.
"""

from lineage.formats.sql.splitting.clients import others, psql, sqlcmd, sqlplus
from lineage.formats.sql.splitting.clients.base import Client

_CLIENTS = {
    "oracle": sqlplus.CLIENT,
    "tsql": sqlcmd.CLIENT,
    "mysql": others.MYSQL,
    "snowflake": others.SNOWSQL,
    "db2": others.DB2,
    "hive": others.BEELINE,
    "spark": others.BEELINE,
    "databricks": others.BEELINE,
    "sqlite": others.SQLITE,
    "duckdb": others.SQLITE,
    "bigquery": Client(),
}


def client_of(dialect: str) -> Client:
    return _CLIENTS.get(dialect, psql.CLIENT)
