"""Random triggers, policies, rules, publications, routines, child tables and sequences."""

from tests.judges.databases import DUCKDB, MARIADB, POSTGRES
from tests.judges.verdicts.loads import add_target, writable
from tests.judges.verdicts.model import listed
from tests.judges.verdicts.queries import Queries


def add_attachment(estate):
    forms = {
        POSTGRES: [trigger, policy, rule, publication, function, procedure, child, sequence],
        MARIADB: [trigger, procedure, sequence],
        DUCKDB: [macro, sequence],
    }
    table = estate.pick(estate.tables)
    if writable(table):
        estate.pick(forms[estate.dialect])(estate, table, Queries(estate, ("table", "view")))


def _add_run(estate, statement):
    estate.add(estate.new_name("run_"), statement, is_load=True)


def _add_update(estate, table):
    """A load that makes the table's triggers and rules fire."""
    name = writable(table)[0].name
    _add_run(estate, f"UPDATE {table.name} SET {name} = {name} + 1")


def trigger(estate, table, _queries):
    name = estate.new_name("on_")
    table.has_trigger = True
    column = estate.pick(writable(table)).name
    other = estate.pick(writable(table)).name
    body = f"NEW.{column} := OLD.{other}"
    if estate.chance(0.5):
        _, _, into = add_target(estate, table)
        is_whole = estate.speaks(POSTGRES) and estate.chance(0.5)
        values = "SELECT OLD.*" if is_whole else f"VALUES ({listed(table.columns, 'OLD.')})"
        body = f"INSERT INTO {into} {values}"
    elif estate.speaks(MARIADB):
        body = f"SET NEW.{column} = OLD.{other}"
    if estate.speaks(MARIADB):
        estate.add(name, f"CREATE TRIGGER {name} BEFORE UPDATE ON {table.name} FOR EACH ROW {body}")
    else:
        watched = estate.pick(table.stored).name
        event = estate.pick(["UPDATE", "UPDATE", f"UPDATE OF {watched}"])
        when = estate.pick(["", "", f" WHEN (OLD.{watched} IS NOT NULL)"])
        estate.add(
            name,
            f"CREATE FUNCTION {name}_fn() RETURNS trigger LANGUAGE plpgsql "
            f"AS $$ BEGIN {body}; RETURN NEW; END $$",
            f"CREATE TRIGGER {name} BEFORE {event} ON {table.name} "
            f"FOR EACH ROW{when} EXECUTE FUNCTION {name}_fn()",
        )
        estate.routines.append(f"FUNCTION {name}_fn")
    _add_update(estate, table)


def policy(estate, table, queries):
    name = estate.new_name("only_")
    other = estate.pick(estate.tables)
    test = queries.condition(table)
    if other is not table and estate.chance(0.4):
        test = f"id IN (SELECT o.id FROM {other.name} o WHERE {queries.condition(other, 'o.')})"
    clause = estate.pick(["USING", "FOR INSERT WITH CHECK"])
    estate.add(
        name,
        f"ALTER TABLE {table.name} ENABLE ROW LEVEL SECURITY",
        f"CREATE POLICY {name} ON {table.name} {clause} ({test})",
    )


def rule(estate, table, queries):
    name = estate.new_name("log_")
    row = queries.plain(table)
    if set(row.names) - set(table.names):
        return
    table.has_trigger = True
    _, _, into = add_target(estate, row)
    estate.add(
        name,
        f"CREATE RULE {name} AS ON UPDATE TO {table.name} "
        f"DO ALSO INSERT INTO {into} VALUES ({listed(row.columns, 'OLD.')})",
    )
    _add_update(estate, table)


def publication(estate, table, _queries):
    name = estate.new_name("feed_")
    column = estate.pick(writable(table)).name
    start = f"CREATE PUBLICATION {name} FOR TABLE {table.name}"
    if table.constraints.get(f"{table.name}_pkey", "").startswith("PRIMARY") and estate.chance(0.5):
        estate.add(name, start)
        _add_update(estate, table)  # which needs the primary key from now on
    else:
        part = estate.pick([f"(id, {column})", f"WHERE ({column} > 0)"])
        estate.add(name, f"{start} {part} WITH (publish = 'insert')")


def function(estate, table, queries):
    name = estate.new_name("top_")
    column = estate.pick(writable(table)).name
    top = f"SELECT max({column}) FROM {table.name} WHERE {queries.condition(table)}"
    quoted = top.replace("'", "''")
    first = f"FROM {table.name} ORDER BY id LIMIT 1"
    variables = [f"v_{each.name}" for each in table.columns]
    declared = "".join(f"{variable} text; " for variable in variables)
    blocks = [
        f"BEGIN RETURN ({top}); END",
        f"DECLARE n int; BEGIN EXECUTE '{quoted}' INTO n; RETURN n; END",
        f"DECLARE r {table.name}%ROWTYPE; BEGIN SELECT * INTO r {first}; RETURN r.{column}; END",
        f"DECLARE r record; BEGIN FOR r IN SELECT * {first} LOOP RETURN r.{column}; END LOOP; END",
        f"DECLARE n {table.name}.{column}%TYPE := 1; BEGIN RETURN n; END",
        f"DECLARE {declared}BEGIN SELECT * INTO {', '.join(variables)} {first}; "
        f"RETURN v_{column}; END",
    ]
    forms = [f"int LANGUAGE plpgsql AS $$ {block} $$" for block in blocks]
    forms += [
        f"int LANGUAGE sql AS $$ {top} $$",
        f"int LANGUAGE sql RETURN ({top})",
        f"SETOF {table.name} LANGUAGE sql AS $$ SELECT * FROM {table.name} $$",
        f"SETOF {table.name} LANGUAGE sql AS $$ SELECT {listed(table.columns)} {first} $$",
    ]
    estate.add(name, f"CREATE FUNCTION {name}() RETURNS {estate.pick(forms)}")
    estate.routines.append(f"FUNCTION {name}")
    _add_run(estate, f"SELECT * FROM {name}()")


def procedure(estate, _table, queries):
    name = estate.new_name("fill_")
    query = queries.any()
    _, _, into = add_target(estate, query)
    body = f"INSERT INTO {into} {query.query}"
    if estate.speaks(POSTGRES):
        body = f"LANGUAGE plpgsql AS $$ BEGIN {body}; END $$"
    estate.add(name, f"CREATE PROCEDURE {name}() {body}")
    estate.routines.append(f"PROCEDURE {name}")
    _add_run(estate, f"CALL {name}()")


def child(estate, table, queries):
    """A table that inherits, and a load that names only that one."""
    name = estate.new_name("child_")
    estate.add(name, f"CREATE TABLE {name} (remark text) INHERITS ({table.name})", shows=name)
    _add_run(estate, estate.pick([queries.plain, queries.star])(table, name).query)


def sequence(estate, table, _queries):
    """A table that numbers its rows, and a load that leaves the numbers to it."""
    name = estate.new_name("numbered_")
    column = estate.pick(writable(table)).name
    following = f"nextval({name}_seq)" if estate.speaks(MARIADB) else f"nextval('{name}_seq')"
    estate.add(
        name,
        f"CREATE SEQUENCE {name}_seq",
        f"CREATE TABLE {name} (id int NOT NULL DEFAULT {following}, {column} int)",
    )
    estate.sequences.append(f"{name}_seq")
    _add_run(estate, f"INSERT INTO {name} ({column}) SELECT {column} FROM {table.name}")


def macro(estate, table, queries):
    name = estate.new_name("rows_")
    estate.add(name, f"CREATE MACRO {name}() AS TABLE {queries.plain(table).query}")
    _add_run(estate, f"SELECT * FROM {name}()")
