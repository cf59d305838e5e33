"""Random changes to a table's columns. Each gives None if it does not fit the table."""

from dataclasses import replace

from tests.judges.databases import DUCKDB, MARIADB, POSTGRES
from tests.judges.verdicts.model import LABELS, Change


def alter(estate, table, action):
    """An ALTER TABLE, in one of the ways that people spell it."""
    quote = "`" if estate.speaks(MARIADB) else '"'
    spellings = {table.name: 8, f"{quote}{table.name}{quote}": 1}
    if estate.speaks(POSTGRES):
        spellings |= {f"ONLY public.{table.name}": 1, f"IF EXISTS {table.name.upper()}": 0.5}
    return f"ALTER TABLE {estate.form(spellings)} {action}"


def cascade(estate):
    return " CASCADE" if estate.speaks(POSTGRES) and estate.chance(0.25) else ""


def _new_column(estate, table, **rules):
    """Half of them have a name that other tables or queries may use."""
    name = estate.free_name(table.names) if estate.chance(0.5) else estate.new_name("new_")
    column = estate.new_column(name, estate.form({"int": 4, "text": 1}), **rules)
    table.columns.append(column)
    return column


def _adding(estate, table, column):
    place = ""
    if estate.speaks(MARIADB) and estate.chance(0.3):
        place = estate.pick([" FIRST", f" AFTER {table.names[0]}"])
    word = estate.pick(["ADD COLUMN", "ADD COLUMN", "ADD", "ADD COLUMN IF NOT EXISTS"])
    if estate.speaks(DUCKDB) and column.not_null:
        word = word.removesuffix(" IF NOT EXISTS")  # which it does not take, whatever the table
    return alter(estate, table, f"{word} {column.definition(estate.dialect)}{place}")


def _any_column(estate, table):
    return estate.pick(table.stored if estate.chance(0.3) else table.stored[1:] or table.stored)


def add_column(estate, table):
    column = _new_column(estate, table, has_default=estate.chance(0.4))
    return Change("add column", [_adding(estate, table, column)])


def add_required_column(estate, table):
    column = _new_column(estate, table, not_null=True, has_default=estate.chance(0.6))
    return Change("add NOT NULL column", [_adding(estate, table, column)])


def add_generated_column(estate, table):
    numbers = [column for column in table.numbers if not column.formula]
    if estate.speaks(DUCKDB) or not numbers:
        return None
    formula = f"{estate.pick(numbers).name} + 2"
    column = estate.new_column(estate.new_name("new_"), formula=formula)
    table.columns.append(column)
    return Change("add generated column", [_adding(estate, table, column)])


def add_and_fill_column(estate, table):
    column = _new_column(estate, table)
    alike = [other.name for other in table.columns[:-1] if other.type == column.type]
    value = estate.pick([column.value(1), *alike[:2]])
    statements = [
        _adding(estate, table, column),
        f"UPDATE {table.name} SET {column.name} = {value}",
    ]
    if estate.chance(0.25):
        statements.append(_redefining(estate, table, column, "SET NOT NULL", not_null=True))
    elif estate.chance(0.25):
        statements.append(f"CREATE INDEX {estate.new_name('ix_')} ON {table.name} ({column.name})")
    # A trigger is there to write whenever the table is updated, so what it writes is meant.
    return Change("add and fill column", statements, ("*",) if table.has_trigger else ())


def _dropping(estate, table, column):
    table.columns.remove(column)
    word = estate.pick(["DROP COLUMN", "DROP COLUMN", "DROP", "DROP COLUMN IF EXISTS"])
    name = column.name.upper() if estate.chance(0.1) else column.name
    return alter(estate, table, f"{word} {name}{cascade(estate)}")


def drop_column(estate, table):
    if len(table.stored) < 2:
        return None
    column = estate.pick(table.columns[estate.pick([0, 1, 1]) :])
    return Change(
        "drop column", [_dropping(estate, table, column)], (f"{table.name}.{column.name}",)
    )


def rename_column(estate, table):
    column = _any_column(estate, table)
    name = estate.free_name(table.names) if estate.chance(0.5) else estate.new_name("new_")
    action = f"RENAME COLUMN {column.name} TO {name}"
    if estate.speaks(MARIADB) and estate.chance(0.4):
        action = f"CHANGE {column.name} {replace(column, name=name).definition(MARIADB)}"
    meant = (f"{table.name}.{column.name}", f"{table.name}.{name}")
    column.name = name
    return Change("rename column", [alter(estate, table, action)], meant)


def swap_names(estate, table):
    if len(table.stored) < 3:
        return None
    one, other = estate.random.sample(table.stored[1:], 2)
    steps = [(one.name, "swapped"), (other.name, one.name), ("swapped", other.name)]
    statements = [alter(estate, table, f"RENAME COLUMN {old} TO {new}") for old, new in steps]
    one.name, other.name = other.name, one.name
    meant = (f"{table.name}.{one.name}", f"{table.name}.{other.name}")
    return Change("swap columns' names", statements, meant)


def move_column(estate, table):
    if len(table.stored) < 2:
        return None
    column = _any_column(estate, table)
    definition = column.definition(estate.dialect)
    if estate.speaks(MARIADB) and estate.chance(0.7):
        other = estate.pick(name for name in table.names if name != column.name)
        place = estate.pick(["FIRST", f"AFTER {other}"])
        return Change("move column", [alter(estate, table, f"MODIFY {definition} {place}")])
    statements = [_dropping(estate, table, column), alter(estate, table, f"ADD {definition}")]
    table.columns.append(column)
    return Change("drop and add column", statements, (f"{table.name}.{column.name}",))


def retype_column(estate, table):
    column = _any_column(estate, table)
    types = {
        "int": ["bigint", "bigint", "decimal(12, 2)", "varchar(30)", "smallint"],
        "text": ["varchar(60)", "varchar(60)", "text", "varchar(3)"],
        "enum": ["varchar(30)"],
    }
    new = estate.pick(types[column.type])
    action = f"ALTER COLUMN {column.name} {estate.pick(['TYPE', 'SET DATA TYPE'])} {new}"
    if estate.speaks(MARIADB):
        # MODIFY takes away the default and NOT NULL unless they are said again.
        definition = column.definition(MARIADB).replace(f" {column.sql_type(MARIADB)}", f" {new}")
        action = f"MODIFY {definition}"
    return Change("change type", [alter(estate, table, action)])


def _redefining(estate, table, column, action, **rules):
    for rule, value in rules.items():
        setattr(column, rule, value)
    if estate.speaks(MARIADB) and "NULL" in action:
        return alter(estate, table, f"MODIFY COLUMN {column.definition(MARIADB)}")
    return alter(estate, table, f"ALTER COLUMN {column.name} {action}")


def change_nullability(estate, table):
    column = _any_column(estate, table)
    action = "DROP NOT NULL" if column.not_null else "SET NOT NULL"
    statement = _redefining(estate, table, column, action, not_null=not column.not_null)
    return Change(action.lower(), [statement])


def change_default(estate, table):
    column = estate.pick([each for each in table.stored if each.has_default] or table.stored)
    if column.has_default and estate.chance(0.7):
        statement = _redefining(estate, table, column, "DROP DEFAULT", has_default=False)
        return Change("drop default", [statement], ("*",))
    statement = _redefining(estate, table, column, f"SET DEFAULT {column.value(8)}")
    return Change("set default", [statement], ("*",))


def change_enum(estate, table):
    enums = [column for column in table.columns if column.type == "enum"]
    if estate.speaks(DUCKDB) or not enums:
        return None
    column = enums[0]
    if estate.speaks(MARIADB):
        labels = estate.pick([(*LABELS, "void"), ("void", *LABELS), ("live", *LABELS[1:])])
        definition = column.definition(MARIADB).replace(str(LABELS), str(labels))
        return Change("change enum", [alter(estate, table, f"MODIFY {definition}")])
    if estate.chance(0.5):
        return Change("add enum value", ["ALTER TYPE phase ADD VALUE IF NOT EXISTS 'void'"])
    renaming = f"ALTER TYPE phase RENAME VALUE '{estate.pick(LABELS)}' TO 'live'"
    return Change("rename enum value", [renaming], ("*",))


def two_actions(estate, table):
    if estate.speaks(DUCKDB) or len(table.stored) < 3:
        return None
    dropped = _any_column(estate, table)
    added = _new_column(estate, table, has_default=estate.chance(0.5))
    table.columns.remove(dropped)
    actions = [f"ADD COLUMN {added.definition(estate.dialect)}", f"DROP COLUMN {dropped.name}"]
    estate.random.shuffle(actions)
    statement = alter(estate, table, ", ".join(actions))
    return Change("add one column, drop another", [statement], (f"{table.name}.{dropped.name}",))


FORMS = {
    add_column: 10,
    add_required_column: 4,
    add_generated_column: 1,
    add_and_fill_column: 5,
    drop_column: 14,
    rename_column: 7,
    swap_names: 1,
    move_column: 4,
    retype_column: 5,
    change_nullability: 4,
    change_default: 4,
    change_enum: 8,
    two_actions: 2,
}
