"""Random changes to tables, views, constraints and rows. Each gives None if it does not fit."""

from dataclasses import replace

from tests.judges.databases import DUCKDB, MARIADB, POSTGRES
from tests.judges.verdicts.column_changes import alter, cascade
from tests.judges.verdicts.loads import writable
from tests.judges.verdicts.model import Change, Relation, listed


def add_constraint(estate, table):
    column = estate.pick(table.stored).name
    name = estate.new_name("rule_")
    forms = [f"UNIQUE ({column})", "CHECK (id > 2)", f"CHECK ({column} IS NOT NULL)"]
    if parents := [other for other in estate.tables if other.has_key and other is not table]:
        forms.append(f"FOREIGN KEY (id) REFERENCES {estate.pick(parents).name} (id)")
    if estate.speaks(DUCKDB) or estate.chance(0.2):
        return Change(
            "add unique index", [f"CREATE UNIQUE INDEX {name} ON {table.name} ({column})"]
        )
    if "id" not in table.names:
        return None
    definition = estate.pick(forms)
    if estate.speaks(POSTGRES) and not definition.startswith("UNIQUE") and estate.chance(0.4):
        definition += " NOT VALID"
    return Change("add constraint", [alter(estate, table, f"ADD CONSTRAINT {name} {definition}")])


def drop_constraint(estate, table):
    if not table.constraints or estate.speaks(DUCKDB):
        return None
    name = estate.pick(table.constraints)
    definition = table.constraints.pop(name)
    action = f"DROP CONSTRAINT {name}{cascade(estate)}"
    if estate.speaks(MARIADB):
        actions = {
            "PRIMARY": "PRIMARY KEY",
            "FOREIGN": f"FOREIGN KEY {name}",
            "UNIQUE": f"KEY {name}",
        }
        action = f"DROP {actions.get(definition.split()[0], f'CONSTRAINT {name}')}"
    elif estate.chance(0.15):
        renaming = f"RENAME CONSTRAINT {name} TO {estate.new_name('rule_')}"
        return Change("rename constraint", [alter(estate, table, renaming)])
    meant = (f"{table.name}.{table.parent}_id",) if definition.startswith("FOREIGN") else ()
    return Change("drop constraint", [alter(estate, table, action)], meant)


def change_index(estate, table):
    if table.indexes:
        place = f" ON {table.name}" if estate.speaks(MARIADB) else ""
        return Change("drop index", [f"DROP INDEX {table.indexes.pop()}{place}"])
    columns = listed(estate.some(table.stored, most=2))
    return Change(
        "add index", [f"CREATE INDEX {estate.new_name('ix_')} ON {table.name} ({columns})"]
    )


def _any_view(estate):
    views = [relation for relation in estate.relations if relation.kind.endswith("view")]
    return estate.pick(views) if views else None


def drop_relation(estate, table):
    relation = table if estate.chance(0.5) else _any_view(estate)
    if not relation:
        return None
    estate.relations.remove(relation)
    name = estate.pick(["", "IF EXISTS "]) + relation.name
    statement = f"DROP {relation.kind.upper()} {name}{cascade(estate)}"
    return Change(f"drop {relation.kind}", [statement], (relation.name,))


def _renaming(estate, relation, name):
    if estate.speaks(MARIADB):
        return f"RENAME TABLE {relation.name} TO {name}"
    return f"ALTER {relation.kind.upper()} {relation.name} RENAME TO {name}"


def rename_relation(estate, table):
    relation = table if estate.chance(0.7) else _any_view(estate)
    if not relation:
        return None
    name = estate.new_name("old_")
    statements = [_renaming(estate, relation, name)]
    if estate.chance(0.3):
        statements.append(f"CREATE VIEW {relation.name} AS SELECT * FROM {name}")
    kind = "rename, and leave a view" if statements[1:] else f"rename {relation.kind}"
    change = Change(kind, statements, (relation.name,))
    relation.name = name
    return change


def rebuild_table(estate, table):
    """Copy the rows to a new table that then takes the name. It has no keys."""
    columns = [replace(column, formula="") for column in table.columns]
    if estate.chance(0.6):
        estate.random.shuffle(columns)
    new = Relation(estate.new_name("new_"), columns)
    names = listed(columns)
    statements = [
        new.definition(estate.dialect),
        f"INSERT INTO {new.name} ({names}) SELECT {names} FROM {table.name}",
        f"DROP TABLE {table.name}",
        _renaming(estate, new, table.name),
    ]
    generated = tuple(f"{table.name}.{column.name}" for column in table.columns if column.formula)
    return Change("rebuild table", statements, generated)


def replace_view(estate, _table):
    view = _any_view(estate)
    if not view or view.kind != "view":
        return None
    names = view.names
    items = estate.pick(
        [
            names,
            [*names, f"7 AS {estate.free_name(names)}"],
            names[:-1],
            names[::-1],
            [*names[:-1], f"id AS {names[-1]}"],
        ]
    )
    inner = f"WITH body ({listed(view.columns)}) AS ({view.query})"
    query = f"{inner} SELECT {', '.join(items)} FROM body"
    if "WITH" in view.query and estate.speaks(MARIADB):
        return None
    if estate.chance(0.6):
        statements = [f"CREATE OR REPLACE VIEW {view.name} AS {query}"]
    else:
        statements = [
            f"DROP VIEW {view.name}{cascade(estate)}",
            f"CREATE VIEW {view.name} AS {query}",
        ]
    return Change("replace view", statements, (view.name,))


def around_view(estate, table):
    """The usual way past a view: drop it, change its table, and make it again as it was."""
    view = _any_view(estate)
    if not view or table.name not in view.query or len(table.stored) < 3:
        return None
    column = estate.pick(table.stored[1:])
    table.columns.remove(column)
    statements = [
        f"DROP {view.kind.upper()} {view.name}",
        alter(estate, table, f"DROP COLUMN {column.name}"),
        f"CREATE {view.kind.upper()} {view.name} AS {view.query}",
    ]
    return Change(
        "drop column around a view", statements, (view.name, f"{table.name}.{column.name}")
    )


def change_rows(estate, table):
    name = table.name
    forms = [("truncate", f"TRUNCATE TABLE {name}{cascade(estate)}")]
    forms.append(("delete", f"DELETE FROM {name}"))
    if "id" in table.names:
        forms.append(("delete", f"DELETE FROM {name} WHERE id = 3"))
    if columns := writable(table):
        column = estate.pick(columns)
        value = estate.pick(["NULL", column.value(7), f"{column.name} + 1"])
        forms += [("update", f"UPDATE {name} SET {column.name} = {value}")] * 3
    kind, statement = estate.pick(forms)
    # Foreign keys may carry a deletion on.
    family = {name}
    for other in estate.tables:
        if other.parent in family:
            family.add(other.name)
    return Change(kind, [statement], tuple(f"{member}.*" for member in sorted(family)))


FORMS = {
    add_constraint: 4,
    drop_constraint: 7,
    change_index: 4,
    drop_relation: 5,
    rename_relation: 3,
    rebuild_table: 2,
    replace_view: 5,
    around_view: 6,
    change_rows: 7,
}
