"""Random changes to routines, types, sequences and schemas. Each gives None if it does not fit."""

from tests.judges.databases import MARIADB, POSTGRES
from tests.judges.verdicts.column_changes import alter, cascade
from tests.judges.verdicts.model import Change, listed


def change_routine(estate, _table):
    if not estate.routines:
        return None
    routine = estate.routines.pop()
    if estate.speaks(MARIADB):
        dropping = f"DROP {routine}"
        making = f"CREATE {routine}(wanted int) SET @unused = wanted"
        return Change("drop routine", estate.pick([[dropping], [dropping, making]]))
    if estate.chance(0.3):
        renaming = f"ALTER {routine}() RENAME TO {estate.new_name('old_')}"
        return Change("rename routine", [renaming])
    return Change("drop routine", [f"DROP {routine}(){cascade(estate)}"])


def drop_type(estate, _table):
    if not estate.speaks(POSTGRES):
        return None
    return Change("drop type", [f"DROP TYPE phase{cascade(estate)}"])


def drop_sequence(estate, _table):
    if not estate.sequences:
        return None
    return Change("drop sequence", [f"DROP SEQUENCE {estate.sequences.pop()}{cascade(estate)}"])


def move_to_another_schema(estate, table):
    if not estate.speaks(POSTGRES):
        return None
    schema = estate.new_name("attic_")
    estate.relations.remove(table)
    statements = [f"CREATE SCHEMA {schema}", alter(estate, table, f"SET SCHEMA {schema}")]
    return Change("move table", statements, (table.name,))


def mistake(estate, table):
    """A statement that no database takes, since a name is taken or missing."""
    absent = estate.free_name(table.names)
    forms = [
        f"CREATE TABLE {table.name} (id int)",
        alter(estate, table, f"ADD COLUMN {table.names[-1]} int"),
        alter(estate, table, f"DROP COLUMN {absent}"),
        f"CREATE VIEW {estate.new_name('new_')} AS SELECT {absent} FROM {table.name}",
        f"CREATE INDEX {estate.new_name('ix_')} ON {table.name} ({absent})",
    ]
    if len(table.names) > 1:
        forms.append(alter(estate, table, f"RENAME COLUMN {table.names[-1]} TO {table.names[0]}"))
    return Change("mistake", [estate.pick(forms)])


def harmless(estate, table):
    name = estate.new_name("new_")
    forms = [
        [f"CREATE TABLE {name} (id int PRIMARY KEY, note varchar(20))"],
        [f"CREATE TABLE {name} (id int)", f"INSERT INTO {name} VALUES (1)", f"DROP TABLE {name}"],
        [f"CREATE TABLE {name} AS SELECT * FROM {table.name}"],
        [f"CREATE VIEW {name} AS SELECT {listed(estate.some(table.columns))} FROM {table.name}"],
        [f"DROP TABLE IF EXISTS {name}"],
    ]
    if estate.speaks(MARIADB):
        forms.append([alter(estate, table, "COMMENT = 'Kept for the auditors'")])
    else:
        forms.append([f"COMMENT ON TABLE {table.name} IS 'Kept for the auditors'"])
        forms.append([f"ANALYZE {table.name}"])
    if estate.speaks(POSTGRES):
        forms.append([f"GRANT SELECT ON {table.name} TO PUBLIC"])
    return Change("harmless", estate.pick(forms))


FORMS = {
    change_routine: 4,
    drop_type: 0.7,
    drop_sequence: 3,
    move_to_another_schema: 1,
    mistake: 1.5,
    harmless: 6,
}
