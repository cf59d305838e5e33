"""Runs real dbt on a project, once for each migration. It runs in dbt's own environment.

`python builds.py PROJECT` leaves the artifacts of three moments in the project, and prints "ready".
It then reads a JSON list of [selector, migration], and writes to harm.json what each one did.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import duckdb
from dbt.cli.main import dbtRunner

DATABASE = "warehouse.duckdb"
QUIET = [
    "--quiet",
    "--no-version-check",
    "--no-send-anonymous-usage-stats",
    "--log-level-file=none",
]


def execute(sql):
    with duckdb.connect(DATABASE) as connection:
        return connection.execute(sql).fetchall()


def values():
    """What each column holds that dbt has filled, but for dbt's own columns."""
    with duckdb.connect(DATABASE) as connection:
        columns = connection.execute(
            "SELECT table_schema || '.' || table_name, column_name FROM information_schema.columns"
            " JOIN information_schema.tables USING (table_schema, table_name)"
            " WHERE table_schema <> 'raw' AND table_type <> 'VIEW' AND column_name NOT LIKE 'dbt%'"
        ).fetchall()
        return {
            (table, column): set(connection.execute(f"SELECT {column} FROM {table}").fetchall())
            for table, column in columns
        }


def keep_artifacts(runner, moment, *command):
    result = runner.invoke([*command, *QUIET, "--target-path", moment])
    assert result.success, result.exception
    return result.result


def harm_of(runner, selector, migration, expected):
    shutil.copy("built.duckdb", DATABASE)
    execute(migration)
    options = [*QUIET, "--no-write-json", "--select", selector]
    if not runner.invoke(["build", *options]).success:
        return "the build fails"
    if "loans" in selector and not runner.invoke(["source", "freshness", *options]).success:
        return "the freshness check fails"
    for column, found in values().items():
        if column in expected and not found <= expected[column] | {(None,)}:
            return f"{'.'.join(column)} gets another value"
        if expected.get(column) and not found:
            return f"{column[0]} loses its rows"
    return ""


def main():
    os.chdir(sys.argv[1])
    execute(Path("sources.sql").read_text())
    manifest = keep_artifacts(dbtRunner(), "parsed", "parse")
    # Compiling changes a manifest's nodes, and a build would take their SQL as it was left.
    packed = manifest.to_msgpack()

    class Runner:
        def invoke(self, arguments):
            return dbtRunner(manifest=manifest.from_msgpack(packed)).invoke(arguments)

    runner = Runner()
    keep_artifacts(runner, "first", "docs", "generate")
    keep_artifacts(runner, "target", "build")
    keep_artifacts(runner, "later", "docs", "generate")
    execute(Path("later_rows.sql").read_text())
    shutil.copy(DATABASE, "built.duckdb")
    keep_artifacts(runner, "target", "build")
    expected = values()
    print("ready", flush=True)
    harm = [harm_of(runner, *change, expected) for change in json.load(sys.stdin)]
    Path("harm.json").write_text(json.dumps(harm))


if __name__ == "__main__":
    main()
