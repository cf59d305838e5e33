"""The three databases that judge, behind one interface."""

from contextlib import closing, contextmanager

import duckdb
import psycopg
import pymysql

from tests.support import servers

POSTGRES = "postgres"
MARIADB = "mariadb"
DUCKDB = "duckdb"
DIALECTS = (POSTGRES, MARIADB, DUCKDB)

# What CASCADE can take away without an error, as "table.name".
_ATTACHMENTS = """
    SELECT polrelid::regclass || '.' || polname FROM pg_policy
    UNION SELECT tgrelid::regclass || '.' || tgname FROM pg_trigger WHERE NOT tgisinternal
    UNION SELECT ev_class::regclass || '.' || rulename FROM pg_rewrite
        WHERE oid > 16383 AND rulename <> '_RETURN'
    UNION SELECT prrelid::regclass || '.publication' FROM pg_publication_rel
    UNION SELECT conrelid::regclass || '.' || attname
        FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1]
        WHERE contype = 'f'
"""


class RefusalError(Exception):
    """The database refused a statement."""


class Database:
    """`hold` gives it an estate, and `reset` brings that estate back after a migration."""

    dialect = ""
    errors = ()

    def __init__(self, connection):
        self.cursor = connection.cursor()
        self._setup = []

    def run(self, statement):
        """The names of the result's columns and its rows, if it has one."""
        try:
            self.cursor.execute(statement)
            if not self.cursor.description:
                return None
            return [column[0] for column in self.cursor.description], self.cursor.fetchall()
        except self.errors as error:
            raise RefusalError(str(error).splitlines()[0]) from error

    def hold(self, statements):
        self._setup = statements

    def forget_plans(self):
        """Make the session behave as a new one would, after a migration."""

    def attachments(self):
        return set()


class PostgreSQL(Database):
    """It never commits, so that a rollback is all that a reset takes."""

    dialect = POSTGRES
    errors = (psycopg.DatabaseError,)

    def hold(self, statements):
        self.run("ROLLBACK")
        self.run(";".join(["BEGIN", *statements, "SAVEPOINT estate"]))

    def reset(self):
        self.run("ROLLBACK TO estate")

    def run_and_undo(self, statements):
        """The last statement's result."""
        try:
            return [self.run(statement) for statement in statements][-1]
        finally:
            self.reset()

    def forget_plans(self):
        # A session keeps a routine as it compiled it, until the routine's row is written.
        self.run("UPDATE pg_proc SET proname = proname WHERE oid > 16383")

    def attachments(self):
        return {name for (name,) in self.run(_ATTACHMENTS)[1]}


class MariaDB(Database):
    dialect = MARIADB
    errors = (pymysql.DatabaseError,)

    def reset(self):
        self.run("DROP DATABASE IF EXISTS estate")
        self.run("CREATE DATABASE estate")
        self.run("USE estate")
        for statement in self._setup:
            self.run(statement)

    def run_and_undo(self, statements):
        """The last statement's result. None of them may commit, as DDL does."""
        try:
            return [self.run(statement) for statement in ["BEGIN", *statements]][-1]
        finally:
            self.run("ROLLBACK")


class DuckDB(Database):
    dialect = DUCKDB
    errors = (duckdb.Error,)

    def reset(self):
        self.run("USE memory; DETACH DATABASE IF EXISTS estate; ATTACH ':memory:' AS estate")
        self.run(";".join(["USE estate", *self._setup]))


@contextmanager
def database_of(dialect):
    """Start a database that is the caller's alone."""
    if dialect == POSTGRES:
        with servers.postgresql("-c fsync=off -c jit=off") as server:
            options = {"autocommit": True, "prepare_threshold": None}
            with closing(psycopg.connect(server.url("postgres"), **options)) as connection:
                yield PostgreSQL(connection)
    elif dialect == MARIADB:
        with (
            servers.mariadb() as socket,
            pymysql.connect(unix_socket=socket, user="root", autocommit=True) as connection,
        ):
            yield MariaDB(connection)
    else:
        settings = {"threads": 1, "autoinstall_known_extensions": False}
        with duckdb.connect(config=settings) as connection:
            yield DuckDB(connection)
