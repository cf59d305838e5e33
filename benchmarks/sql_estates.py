"""Folders of generated SQL for PostgreSQL: views in layers, and routines that call one another."""

from pathlib import Path
from random import Random

VIEWS = 3_000
_COLUMNS = 10  # of each table and view, besides `id`
_VIEWS_PER_TABLE = 6
_LAYERS = 5


def _create_table(name: str) -> str:
    columns = ", ".join(f"c{number} numeric" for number in range(_COLUMNS))
    return f"CREATE TABLE {name} (id int PRIMARY KEY, {columns}, spare int)"


def write_views(folder: Path) -> list[str]:
    """Write a file for each table and view, and return the tables' names. Nothing reads `spare`."""
    random = Random(1)
    tables = [f"raw.t{number}" for number in range(VIEWS // _VIEWS_PER_TABLE)]
    texts = {table: _create_table(table) for table in tables}
    below = tables
    for layer in range(_LAYERS):
        views = [f"layer{layer}.v{number}" for number in range(VIEWS // _LAYERS)]
        texts |= {view: f"CREATE VIEW {view} AS {_query(random, below)}" for view in views}
        below = views
    for name, text in texts.items():
        (folder / f"{name}.sql").write_text(f"{text};\n")
    return tables


def _query(random: Random, sources: list[str]) -> str:
    forms = [
        "a.c{0}",
        "a.c{0}",
        "b.c{0}",
        "coalesce(a.c{0}, b.c{1}, 0)",
        "CASE WHEN a.c{1} > 0 THEN a.c{0} * 2 ELSE 0 END",
    ]
    items = [
        f"{random.choice(forms).format(number, random.randrange(_COLUMNS))} AS c{number}"
        for number in range(_COLUMNS)
    ]
    one, other = random.sample(sources, 2)
    every_column = ", ".join(f"c{number}" for number in range(_COLUMNS))
    return (
        f"WITH recent AS (SELECT id, {every_column} FROM {other} WHERE c0 > 0)\n"
        f"SELECT a.id, {', '.join(items)}\n"
        f"FROM {one} a LEFT JOIN recent b ON b.id = a.id WHERE a.c1 IS NOT NULL"
    )


_FUNCTION = """
CREATE FUNCTION etl.rate{n}(wanted int, factor numeric) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    found_rate numeric;
BEGIN
    {lookup} INTO found_rate;
    IF {is_missing} THEN
        RETURN 0;
    END IF;
    RETURN {scaled};
END $$;
"""
_PROCEDURE = """
CREATE PROCEDURE etl.load{n}(since numeric, INOUT total numeric) LANGUAGE plpgsql AS $$
DECLARE
    one record;
    amount numeric := 0;
BEGIN
    {staging};
    FOR one IN {staged} LOOP
        amount := {converted};
        IF {is_large} THEN
            {insert};
        ELSE
            {update};
        END IF;
        total := {summed};
    END LOOP;
    {call}
EXCEPTION WHEN others THEN
    {delete};
END $$;
"""


def write_routines(folder: Path, count: int) -> list[str]:
    """Write functions, procedures and their tables. Return the plain SQL that all of it holds."""
    random = Random(1)
    plain = []
    for n in range(count // 2):
        tables = [_create_table(f"etl.source{n}"), _create_table(f"etl.target{n}")]
        parts = _parts(n, _query(random, [f"etl.source{n}", f"etl.source{n // 2}"]))
        call = f"CALL etl.load{(n - 1) // 3}(since, total);" if n else ""
        routines = (_FUNCTION + _PROCEDURE).format(n=n, call=call, **parts)
        (folder / f"load{n}.sql").write_text(";\n".join([*tables, routines]))
        plain += [*tables, *parts.values()]
    return plain


def _parts(n: int, query: str) -> dict[str, str]:
    """The statements and expressions within a function and its procedure."""
    target = f"etl.target{n}"
    return {
        "lookup": f"SELECT max(c2 * c3) FROM etl.source{n} WHERE id = wanted",
        "is_missing": "found_rate IS NULL OR factor < 0",
        "scaled": "round(found_rate * factor, 2)",
        "staging": f"CREATE TEMPORARY TABLE staged{n} AS {query}",
        "staged": f"SELECT id, c1, c2, c3, c4 FROM staged{n} WHERE c5 > since ORDER BY id",
        "converted": f"amount + etl.rate{n}(one.id, one.c1)",
        "is_large": "amount > 100 AND one.c2 IS NOT NULL",
        "insert": f"INSERT INTO {target} (id, c1, c2, c3) VALUES (one.id, amount, one.c2, one.c3)",
        "update": f"UPDATE {target} SET c1 = c1 + amount, c4 = one.c4 WHERE id = one.id",
        "summed": "total + amount",
        "delete": f"DELETE FROM {target} WHERE c1 > since",
    }
