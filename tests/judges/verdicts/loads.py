"""Random scripts that run again and again, and the tables that they fill."""

from dataclasses import replace

from tests.judges.databases import DUCKDB, MARIADB, POSTGRES
from tests.judges.verdicts.model import Relation, listed
from tests.judges.verdicts.queries import Queries

_READABLE = ("table", "view", "materialized view", "copy")
_IDS_OF_A_TARGET = (3, 4)  # sources have 1 to 3, so an upsert both inserts and updates


def add_load(estate):
    forms = {
        insert: 6,
        insert_values: 1,
        upsert: 2.5,
        update: 1.5,
        delete: 1,
        merge: 0 if estate.speaks(MARIADB) else 1.5,
        copy: 3,
        through_temporary_table: 1.5,
        through_view: 0 if estate.speaks(DUCKDB) else 1,
        report: 1,
    }
    statements = None
    while not statements:
        statements = estate.form(forms)(estate, Queries(estate, _READABLE))
    made = estate.relations[-1]
    shows = made.name if made.kind == "copy" and made.name in statements[0] else ""
    estate.add(estate.new_name("load_"), *statements, is_load=True, shows=shows)


def add_target(estate, query, *, has_key=False, by_name=None):
    """Add a table that fits the query. Return it, the columns to fill, and what INSERT names."""
    table = estate.table_like(query, keep_names=estate.chance(0.7))
    table.has_unique_ids = has_key
    filled = list(table.columns)
    if by_name is None:
        by_name = estate.chance(0.5)
    # PostgreSQL alone lets an INSERT without a list leave the last columns out.
    if by_name or (estate.speaks(POSTGRES) and estate.chance(0.25)):
        for _ in range(estate.random.randint(0, 2)):
            has_default = estate.chance(0.5)
            extra = estate.new_column(
                estate.free_name(table.names),
                has_default=has_default,
                not_null=has_default and estate.chance(0.6),
            )
            place = estate.random.randint(1, len(table.columns)) if by_name else len(table.columns)
            table.columns.insert(place, extra)
    if has_key:
        table.constraints[f"{table.name}_pkey"] = estate.pick(["PRIMARY KEY (id)", "UNIQUE (id)"])
    estate.add_table(table, _IDS_OF_A_TARGET)
    return table, filled, f"{table.name} ({listed(filled)})" if by_name else table.name


def insert(estate, queries):
    query = queries.any()
    is_emptied = estate.chance(0.3)
    table, filled, into = add_target(estate, query, has_key=is_emptied and query.has_unique_ids)
    if estate.speaks(DUCKDB) and listed(filled) == listed(query.columns) and estate.chance(0.3):
        into = f"{table.name} BY NAME"
    emptying = [f"{estate.pick(['TRUNCATE TABLE', 'DELETE FROM'])} {table.name}"]
    return [*(emptying if is_emptied else []), f"INSERT INTO {into} {query.query}"]


def insert_values(estate, queries):
    _, filled, into = add_target(estate, estate.pick(queries.sources))
    return [f"INSERT INTO {into} VALUES ({', '.join(column.value(5) for column in filled)})"]


def upsert(estate, queries):
    query = queries.any(depth=0)
    if not query.has_unique_ids or not query.query.startswith("SELECT"):
        return None
    table, filled, into = add_target(estate, query, has_key=True)
    name = estate.pick(column for column in filled if column.name != "id").name
    start = f"INSERT INTO {into} {query.query}"
    if estate.speaks(MARIADB):
        forms = [
            f"{start} ON DUPLICATE KEY UPDATE {table.name}.{name} = VALUES({name})",
            f"REPLACE INTO {into} {query.query}",
            f"INSERT IGNORE INTO {into} {query.query}",
        ]
        return [estate.pick(forms)]
    forms = [
        f"{start} ON CONFLICT (id) DO UPDATE SET {name} = excluded.{name}",
        f"{start} ON CONFLICT (id) DO NOTHING",
        f"{start} ON CONFLICT DO NOTHING",
    ]
    if estate.speaks(POSTGRES):
        forms.append(f"{start} ON CONFLICT ON CONSTRAINT {table.name}_pkey DO NOTHING")
    else:
        forms.append(f"INSERT OR REPLACE INTO {into} {query.query}")
    return [estate.pick(forms)]


def writable(table):
    return [column for column in table.numbers if column.mark and not column.formula]


def update(estate, queries):
    table = estate.pick(estate.tables)
    source = estate.pick(queries.sources)
    if not (writable(table) and source.numbers and source.has_unique_ids) or source is table:
        return None
    name = estate.pick(writable(table)).name
    value = estate.pick(source.numbers).name
    qualified = f"s.{value}" if value in table.names or estate.chance(0.5) else value
    joined = (
        f"UPDATE {table.name} t SET {name} = {qualified} FROM {source.name} s WHERE s.id = t.id"
    )
    if estate.speaks(MARIADB):
        joined = f"UPDATE {table.name} t JOIN {source.name} s USING (id) SET t.{name} = {qualified}"
    forms = [
        joined,
        f"UPDATE {table.name} SET {name} = {name} + 1 WHERE {queries.condition(table)}",
        f"UPDATE {table.name} SET {name} = (SELECT max({value}) FROM {source.name}) WHERE id = 3",
    ]
    return [estate.pick(forms)]


def delete(estate, queries):
    table = estate.pick(estate.tables)
    source = estate.pick(queries.sources)
    if source is table or any(other.parent == table.name for other in estate.tables):
        return None
    tests = [
        queries.condition(table),
        f"id IN (SELECT id FROM {source.name} WHERE {queries.condition(source)})",
    ]
    return [f"DELETE FROM {table.name} WHERE id = 3 AND {estate.pick(tests)}"]


def merge(estate, queries):
    source = estate.pick(queries.sources)
    if not source.has_unique_ids:
        return None
    table, filled, into = add_target(estate, source, has_key=True)
    position = source.columns.index(estate.pick(source.values))
    using = estate.pick([source.name, f"(SELECT * FROM {source.name})"])
    inserting = f"INSERT{into.removeprefix(table.name)} VALUES ({listed(source.columns, 's.')})"
    if estate.speaks(DUCKDB) and into == table.name and estate.chance(0.4):
        inserting = "INSERT"
    return [
        f"MERGE INTO {table.name} t USING {using} s ON t.id = s.id "
        f"WHEN MATCHED THEN UPDATE SET {filled[position].name} = s.{source.names[position]} "
        f"WHEN NOT MATCHED THEN {inserting}"
    ]


def _made_from(estate, query, name, kind="TABLE"):
    """A table that a script makes from a query, and the statement that does it."""
    made = replace(query, name=name, kind="copy")
    if not estate.speaks(MARIADB) and estate.chance(0.15):
        made.columns = estate.table_like(query, keep_names=False).columns
        return made, f"CREATE {kind} {name} ({listed(made.columns)}) AS {query.query}"
    return made, f"CREATE {kind} {name} AS {query.query}"


def copy(estate, queries):
    name = estate.new_name("copy_")
    dropping = f"DROP TABLE IF EXISTS {name}"
    source = estate.pick(estate.tables)
    if estate.chance(0.15) and not estate.speaks(DUCKDB) and source.stored == source.columns:
        like = f"LIKE {source.name}" if estate.speaks(MARIADB) else f"(LIKE {source.name})"
        estate.relations.append(Relation(name, source.columns, "copy", "", source.has_unique_ids))
        items = estate.pick(["*", listed(source.columns)])
        filling = f"INSERT INTO {name} SELECT {items} FROM {source.name}"
        return [dropping, f"CREATE TABLE {name} {like}", filling]
    made, making = _made_from(estate, queries.any(), name)
    estate.relations.append(made)
    if not estate.speaks(POSTGRES) and estate.chance(0.3):
        return [making.replace("CREATE", "CREATE OR REPLACE", 1)]
    return [dropping, making]


def through_temporary_table(estate, queries):
    name = estate.new_name("tmp_")
    made, making = _made_from(estate, queries.any(), name, "TEMPORARY TABLE")
    query = estate.pick([queries.star, queries.plain])(made)
    _, _, into = add_target(estate, query)
    filling = f"INSERT INTO {into} {query.query}"
    return [f"DROP TABLE IF EXISTS {name}", making, filling]


def through_view(estate, queries):
    """An INSERT into a view, which passes the rows on to its table."""
    query = queries.any(depth=0)
    table, filled, _ = add_target(estate, query, by_name=True)
    view = estate.new_name("into_")
    estate.add(view, f"CREATE VIEW {view} AS SELECT {listed(filled)} FROM {table.name}", shows=view)
    return [f"INSERT INTO {view} {query.query}"]


def report(_estate, queries):
    return [queries.any().query]
