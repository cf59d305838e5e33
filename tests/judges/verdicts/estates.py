"""Random small estates: tables, views, loads, and what hangs on the tables."""

from dataclasses import replace

from tests.judges.databases import DUCKDB, MARIADB, POSTGRES
from tests.judges.verdicts.attachments import add_attachment
from tests.judges.verdicts.loads import add_load, writable
from tests.judges.verdicts.model import COLUMN_NAMES, LABELS, Column, Estate, Relation, listed
from tests.judges.verdicts.queries import Queries


def generate_estate(seed, dialect):
    """The same arguments give the same estate. Now and then a database refuses one."""
    estate = Estate(seed, dialect)
    if not estate.speaks(MARIADB):
        estate.add("phase", f"CREATE TYPE phase AS ENUM {LABELS}")
    for _ in range(3):
        _add_table(estate)
    steps = [_add_view] * estate.random.randint(0, 3) + [add_load] * estate.random.randint(1, 3)
    steps += [add_attachment] * estate.random.randint(0, 2 if estate.speaks(POSTGRES) else 1)
    estate.random.shuffle(steps)
    for step in steps:
        step(estate)
    return estate


def _add_table(estate):
    table = Relation(estate.new_name(), [Column("id")])
    for name in estate.some(COLUMN_NAMES, 2, 4):
        column = estate.new_column(
            name,
            estate.form({"int": 8, "text": 1.5, "enum": 1}),
            not_null=estate.chance(0.2),
            has_default=estate.chance(0.2),
        )
        table.columns.append(column)
    if estate.chance(0.1):
        estate.random.shuffle(table.columns)
    _add_constraints(estate, table)
    nullable = [column for column in writable(table) if not column.not_null]
    estate.add_table(table, null_in=nullable[0] if nullable and estate.chance(0.2) else None)
    if estate.chance(0.25):
        _add_index(estate, table)


def _add_constraints(estate, table):
    name = table.name
    numbers = [column.name for column in table.numbers]
    if estate.chance(0.6):
        table.constraints[f"{name}_pkey"] = "PRIMARY KEY (id)"
    if numbers and estate.chance(0.2):
        test = " + ".join(estate.some(numbers, most=2))
        table.constraints[f"{name}_ck"] = f"CHECK ({test} > 0)"
    if estate.chance(0.15):
        table.constraints[f"{name}_uq"] = f"UNIQUE ({listed(estate.some(table.columns, most=2))})"
    if numbers and estate.chance(0.15):
        formula = f"{estate.pick(numbers)} + 2"
        table.columns.append(estate.new_column(estate.free_name(table.names), formula=formula))
    parents = [other for other in estate.tables if other.has_key]
    if parents and estate.chance(0.3):
        table.parent = estate.pick(parents).name
        table.columns.append(Column(f"{table.parent}_id"))
        key = f"FOREIGN KEY ({table.parent}_id) REFERENCES {table.parent}"
        key += " (id)" if estate.speaks(MARIADB) or estate.chance(0.6) else ""
        if not estate.speaks(DUCKDB) and estate.chance(0.4):
            key += " ON DELETE CASCADE"
        table.constraints[f"{name}_fk"] = key


def _add_index(estate, table):
    name = f"{table.name}_ix"
    columns = estate.some(table.stored, most=2)
    kind = estate.pick(["INDEX", "INDEX", "UNIQUE INDEX"])
    text = f"CREATE {kind} {name} ON {table.name} ({listed(columns)})"
    if estate.speaks(POSTGRES) and table.numbers and estate.chance(0.4):
        text += f" WHERE {estate.pick(table.numbers).name} > 0"
    table.indexes.append(name)
    estate.add(name, text)


def _add_view(estate):
    query = Queries(estate, ("table", "view")).any()
    kind = "materialized view" if estate.speaks(POSTGRES) and estate.chance(0.15) else "view"
    view = replace(query, name=estate.new_name("v_"), kind=kind)
    names = ""
    if estate.chance(0.15):
        view.columns = estate.table_like(query, keep_names=False).columns
        names = f" ({listed(view.columns)})"
    making = f"CREATE {kind.upper()} {view.name}{names} AS {view.query}"
    estate.add(view.name, making, shows=view.name)
    estate.relations.append(view)
    if kind == "materialized view":
        estate.add(f"refresh_{view.name}", f"REFRESH MATERIALIZED VIEW {view.name}", is_load=True)
