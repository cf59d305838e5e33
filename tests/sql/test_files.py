"""Which files of a folder are read as SQL, which leave gaps, and which have run."""

import gzip

import pytest

from catalog.errors import BadInputError
from catalog.gaps import Cause
from lineage.formats.base import ReadContext, SqlOptions
from lineage.formats.files import files_at, with_archives_opened
from lineage.formats.sql.files.loading import load_scripts
from lineage.formats.sql.files.migration_tools import has_run, rollbacks_among
from lineage.formats.sql.replay import Replay
from lineage.formats.sql.warehouse import Warehouse

VIEW = "CREATE VIEW v AS SELECT x FROM a;\n"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def load(*paths, **options):
    context = ReadContext(sql=SqlOptions(**options))
    with with_archives_opened(files_at(paths)) as files:
        return load_scripts(files, context), context.warnings


def test_each_file_is_read_or_is_a_gap_or_is_named(tmp_path):
    sql = {
        "a.tab": f"REM Made by a tool\n{VIEW}",
        "b": f"SET ECHO ON\n{VIEW}",
        "c.txt": VIEW.encode("utf-16"),
        "d.sql.gz": gzip.compress(VIEW.encode()),
    }
    code = {"job.py": "import db\ndb.run('select x from a')", "run.sh": f"psql <<E\n{VIEW}E"}
    others = {"README.md": VIEW, "logo.png": b"\x89PNG\0", "rows.tab": "id\tname\n1\tselect"}
    loaded, warnings = load(write(tmp_path, sql | code | others))
    assert [script.name for script in loaded.scripts if script.text] == [
        "a.tab",
        "b",
        "c.txt",
        "d.sql",
    ]
    gaps = [gap for script in loaded.scripts for gap in script.gaps]
    assert [(gap.file, gap.line) for gap in gaps] == [("job.py", 2), ("run.sh", 2)]
    assert all(gap.cause == Cause.OTHER_LANGUAGE and ("a",) in gap.tables for gap in gaps)
    assert all(name in warnings[0] for name in others)


def test_hidden_sql_and_backups_are_named(tmp_path):
    names = ["a.sql", "a.sql.bak", ".old/b.sql", ".git/config", ".DS_Store"]
    _, warnings = load(write(tmp_path, dict.fromkeys(names, VIEW)))
    assert warnings == ["Passed over 2 files for being hidden or a backup: .old, a.sql.bak."]


@pytest.mark.parametrize(
    "code",
    [
        'query = ("SELECT x "\n    "FROM a")',
        '{"cells": [{"source": ["select\\n", "x\\n", "from a\\n"]}]}',
        "<property>SELECT x&#xA;FROM a</property>",
        'query = "select " + ", ".join(names) + " from a"',
        "psql -c \"\\copy a from 'rows.csv'\"",
    ],
)
def test_sql_in_pieces_of_strings_is_a_gap(tmp_path, code):
    loaded, _ = load(write(tmp_path, {"a.sql": VIEW, "job": code}))
    gaps = loaded.scripts[1].gaps
    assert any(("a",) in gap.tables and {"x", "*"} & set(gap.columns) for gap in gaps)


def test_a_script_that_is_not_text_is_a_gap_over_what_it_names(tmp_path):
    loaded, _ = load(write(tmp_path, {"a.sql": f"{VIEW}\0"}))
    assert ("a",) in loaded.scripts[0].gaps[0].tables


def test_a_linked_folder_is_read_once(tmp_path):
    write(tmp_path, {"top/a.sql": VIEW, "shared/b.sql": VIEW})
    (tmp_path / "top/link").symlink_to(tmp_path / "shared")
    (tmp_path / "shared/back").symlink_to(tmp_path / "top")
    assert [file.name for file in files_at([tmp_path / "top"])] == ["a.sql", "link/b.sql"]


def test_only_files_that_share_a_name_get_their_folders(tmp_path):
    names = ["crm/load.sql", "shop/load.sql", "shop/other.sql"]
    write(tmp_path, dict.fromkeys(names, VIEW))
    files = files_at([tmp_path / name for name in names])
    assert [file.name for file in files] == ["crm/load.sql", "shop/load.sql", "other.sql"]


def test_a_raw_dbt_project_is_refused(tmp_path):
    write(tmp_path, {"dbt_project.yml": "name: shop", "models/v.sql": "select {{ ref('a') }}"})
    with pytest.raises(BadInputError) as error:
        load(tmp_path)
    assert "compile it first" in error.value.problems[0].message


def test_an_ssdt_project_gives_its_variables(tmp_path):
    project = '<SqlCmdVariable Include="Crm">\n<DefaultValue>Customers</DefaultValue>'
    loaded, _ = load(
        write(tmp_path, {"a.sqlproj": project, "v.sql": "SELECT x FROM [$(Crm)].dbo.a"})
    )
    (passage,) = loaded.passages(Warehouse(loaded.rules))
    assert passage.statements[0].span.text == "SELECT x FROM [Customers].dbo.a"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("db/V1.2__start.sql", "", True),
        ("000001_start.up.sql", "", True),
        ("20300101_start/migration.sql", "", True),
        ("a.sql", "--liquibase formatted sql\n--changeset ann:1", True),
        ("a.sql", "-- +goose Up", True),
        ("R__views.sql", "", False),
        ("a.sql", "--liquibase formatted sql\n--changeset ann:1 runOnChange:true", False),
        ("001_load.sql", "", False),
        ("v2_load.sql", "", False),
    ],
)
def test_only_a_sure_sign_marks_a_migration(name, text, expected):
    assert has_run(name, text) is expected


def test_a_rollback_is_told_from_a_script_that_is_named_like_one():
    rollbacks = {"1_a.down.sql", "U2__b.sql", "3/down.sql", "revert/c.sql", "4_rollback.sql"}
    others = ["3/up.sql", "deploy/c.sql", "4.sql", "drill.sql", "drill_down.sql", "V5__a_undo.sql"]
    assert rollbacks_among([*rollbacks, *others]) == rollbacks


def test_a_file_with_one_query_fills_the_table_of_its_name(tmp_path):
    files = {
        "active.sql": "SELECT mail FROM people",
        "people/query.sql": "SELECT mail, age FROM raw.person",
        "crm/daily.sql": "SELECT * FROM active",
        "shop/daily.sql": "SELECT 1 AS n",
        "two.sql": "SELECT 1; SELECT 2",
    }
    loaded, _ = load(write(tmp_path, files), query_per_file=True)
    replay = Replay(warehouse := Warehouse(loaded.rules))
    for passage in loaded.passages(warehouse):
        replay.add(passage.script, passage.statements)
    replay.run()
    declared = [table for table in warehouse.tables if table.is_declared]
    assert {str(table): [each.name.text for each in table.columns] for table in declared} == {
        "public.active": ["mail"],
        "public.people": ["mail", "age"],
        "crm.daily": ["mail"],
        "shop.daily": ["n"],
    }
