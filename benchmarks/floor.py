"""The least that an import could do: the rows into plain tables, then indexes."""

import csv
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

TABLES = {
    "node": "id INTEGER PRIMARY KEY, parent INTEGER, name TEXT, type TEXT, resource TEXT",
    "edge": "id INTEGER PRIMARY KEY, source INTEGER, target INTEGER, type TEXT, resource TEXT",
    "node_attribute": "node INTEGER, name TEXT, value TEXT",
    "edge_attribute": "edge INTEGER, name TEXT, value TEXT",
}
INDEXES = ("node(parent)", "edge(source)", "edge(target)", "node_attribute(node)")


def load(bundle: Path, database: Path) -> None:
    with closing(sqlite3.connect(database)) as connection, connection:
        for table, columns in TABLES.items():
            connection.execute(f"CREATE TABLE {table} ({columns})")
            with (bundle / f"{table}.csv").open(encoding="utf-8", newline="") as file:
                rows = csv.reader(file, escapechar="\\", doublequote=False)
                marks = ",".join("?" * len(next(rows)))
                connection.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
        for number, index in enumerate(INDEXES):
            connection.execute(f"CREATE INDEX index_{number} ON {index}")


def copy(bundle: Path, url: str) -> None:
    import psycopg

    with psycopg.connect(url) as connection, connection.cursor() as cursor:
        for table, columns in TABLES.items():
            cursor.execute(f"CREATE TABLE {table} ({columns.replace(' PRIMARY KEY', '')})")
            options = r"FORMAT csv, HEADER, ESCAPE '\'" + ", FORCE_NULL (parent)" * (
                table == "node"
            )
            with (
                (bundle / f"{table}.csv").open("rb") as file,
                cursor.copy(f"COPY {table} FROM STDIN ({options})") as rows,
            ):
                while block := file.read(2**20):
                    rows.write(block)
        for index in ("node(id)", "edge(id)", *INDEXES):
            cursor.execute(f"CREATE INDEX ON {index}")


if __name__ == "__main__":
    if "://" in sys.argv[2]:
        copy(Path(sys.argv[1]), sys.argv[2])
    else:
        load(Path(sys.argv[1]), Path(sys.argv[2]))
