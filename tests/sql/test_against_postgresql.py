"""For every column, the views that we say read it are those that PostgreSQL says do."""

import json
import random
import subprocess
from pathlib import Path

import networkx as nx
import psycopg
import pytest
import sqlglot

from catalog.vocabulary import Use
from lineage.formats.sql.model import Column
from tests.support.needs import program, sample
from tests.support.sql import Replayed

USES = """
SELECT DISTINCT v.relnamespace::regnamespace || '.' || v.relname,
       t.relnamespace::regnamespace || '.' || t.relname, c.attname::text
FROM pg_depend d
JOIN pg_rewrite r ON r.oid = d.objid AND d.classid = 'pg_rewrite'::regclass
JOIN pg_class v ON v.oid = r.ev_class
JOIN pg_class t ON t.oid = d.refobjid AND t.oid <> v.oid
JOIN pg_attribute c ON c.attrelid = t.oid AND c.attnum = d.refobjsubid
WHERE v.oid >= 16384 AND d.refobjsubid > 0
"""


def uses_we_find(*scripts):
    read = Replayed(*scripts)
    assert read.problems == []
    return {
        (str(getattr(edge.end, "table", edge.end)), str(edge.start.table), edge.start.name.text)
        for edge in read.sql_edges
        if isinstance(edge.start, Column) and edge.use != Use.WHOLE_ROW
    }


@pytest.fixture
def agree(postgresql):
    def compare(statements, *, at_least):
        url = postgresql.new_database()
        with psycopg.connect(url, autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)
            connection.execute("SET search_path TO public")
            true = set(connection.execute(USES))
        assert len(true) >= at_least
        assert uses_we_find(*statements[::-1]) == true
        return url, true

    return compare


def test_written_views_and_their_dump(agree):
    url, true = agree([Path(__file__).with_name("views.sql").read_text()], at_least=60)
    command = [program("pg_dump", "pg_dump"), "--schema-only", url]
    assert uses_we_find(subprocess.check_output(command, text=True)) == true


class Generator:
    """Valid queries over whole numbers, in which columns of different tables share names."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0
        self.tables = {f"t{n}": ["id", *self.random.sample("abcdefgh", 4)] for n in range(6)}

    def name(self):
        self.count += 1
        return f"n{self.count}"

    def value(self, columns, depth, tables):
        pick = self.random.choice
        one = pick(columns)
        two = pick(columns)
        three = pick(columns)
        forms = [one, one, f"{one} + {two}", f"CASE WHEN {one} > 0 THEN {two} ELSE {three} END"]
        forms.append(f"coalesce({one}, {two})::int")
        if depth and self.random.random() < 0.15:
            return (
                f"({self.query(depth - 1, tables, 1, [c for c in columns if '.' in c])[0]} LIMIT 1)"
            )
        return pick(forms)

    def source(self, depth, tables, neighbours):
        alias = self.name()
        kind = self.random.random()
        if depth and kind < 0.3:
            is_lateral = neighbours and kind < 0.1
            text, names = self.query(depth - 1, tables, None, neighbours if is_lateral else [])
            keyword = "LATERAL " if is_lateral else ""
            return f"{keyword}({text}) {alias}", alias, names
        if neighbours and kind < 0.38:
            return f"generate_series(1, {self.random.choice(neighbours)}) {alias}", alias, [alias]
        table = self.random.choice(list(tables))
        return f"{table} {alias}", alias, tables[table]

    def select(self, depth, tables, width, outer):
        text = ""
        qualified = []
        row = []
        for _ in range(self.random.randint(1, 3)):
            source, alias, names = self.source(depth, tables, qualified)
            shared = [name for name in names if row.count(name) == 1]
            if not text:
                text = source
            elif shared and self.random.random() < 0.4:
                text += f" JOIN {source} USING ({shared[0]})"
                row.remove(shared[0])
            else:
                text += (
                    f" LEFT JOIN {source} ON {alias}.{names[0]} = {self.random.choice(qualified)}"
                )
            qualified = qualified + [f"{alias}.{name}" for name in names]
            row = row + names
        columns = qualified + outer + [name for name in row if row.count(name) == 1]
        value = lambda: self.value(columns, depth, tables)  # noqa: E731
        where = self.random.choice(["", f" WHERE {value()} > 1"])
        if depth and self.random.random() < 0.2:
            where = f" WHERE EXISTS ({self.query(depth - 1, tables, None, qualified)[0]})"
        if width is None and self.random.random() < 0.25:
            return f"SELECT {alias}.* FROM {text}{where}", names
        outputs = {self.name(): value() for _ in range(width or self.random.randint(1, 4))}
        if self.random.random() < 0.2:
            outputs[next(iter(outputs))] = f"sum({value()}) OVER (PARTITION BY {value()})::int"
        listed = ", ".join(f"{value} AS {name}" for name, value in outputs.items())
        return f"SELECT {listed} FROM {text}{where}", list(outputs)

    def query(self, depth, tables, width=None, outer=()):
        start = ""
        if depth and self.random.random() < 0.3:
            name = self.name()
            (text, names) = self.query(depth - 1, tables)
            start = f"WITH {name} AS ({text}) "
            tables = tables | {name: names}
        text, names = self.select(depth, tables, width, list(outer))
        if self.random.random() < 0.2:
            operation = self.random.choice(["UNION", "UNION ALL", "EXCEPT", "INTERSECT"])
            text += f" {operation} {self.select(0, tables, len(names), list(outer))[0]}"
        return start + text + self.random.choice(["", "", " ORDER BY 1"]), names

    def statements(self, views):
        for table, columns in self.tables.items():
            yield f"CREATE TABLE {table} ({', '.join(f'{name} int' for name in columns)})"
        for number in range(views):
            text, self.tables[f"v{number}"] = self.query(2, dict(self.tables))
            yield f"CREATE VIEW v{number} AS {text}"


@pytest.mark.parametrize("seed", range(3))
def test_generated_views(agree, seed):
    agree(list(Generator(seed).statements(100)), at_least=500)


@pytest.mark.parametrize(("project", "at_least"), [("fivetran_zendesk", 1500), ("jaffle_shop", 60)])
def test_dbt_models_as_views(agree, project, at_least):
    manifest = json.loads(sample(f"dbt/{project}/manifest.json").read_text())
    catalog = json.loads(sample(f"dbt/{project}/catalog.json").read_text())
    nodes = manifest["nodes"]
    tables = catalog["nodes"]
    statements = []
    graph = nx.DiGraph((parent, key) for key in nodes for parent in manifest["parent_map"][key])
    order = [key for key in nodes if key.startswith("seed")]
    order += [
        key for key in nx.topological_sort(graph) if key.startswith("model") and key in tables
    ]
    for key in order:
        node = nodes[key]
        name = f'"{node["schema"]}"."{node["alias"]}"'
        database = f'"{node["database"]}".'
        columns = (
            f'"{c["name"]}" {c["type"]}'.replace("DOUBLE", "float")
            for c in tables[key]["columns"].values()
        )
        statements.append(f'CREATE SCHEMA IF NOT EXISTS "{node["schema"]}"')
        if node["config"]["materialized"] in ("seed", "incremental"):
            statements.append(f"CREATE TABLE {name} ({', '.join(columns)})")
            name = f'"{node["alias"]}_query"'  # an incremental model reads its own table
        if key.startswith("model"):
            sql = in_postgresql(node["compiled_code"].replace(database, ""), manifest)
            statements.append(f"CREATE VIEW {name} AS {sql}")
    agree(statements, at_least=at_least)


def in_postgresql(sql, manifest):
    dialect = manifest["metadata"]["adapter_type"]
    return sql if dialect == "postgres" else sqlglot.transpile(sql, dialect, "postgres")[0]
