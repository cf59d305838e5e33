import pytest

from catalog import limits
from catalog.batch.builder import BatchBuilder
from catalog.errors import HeadwaterError
from catalog.read.reader import CatalogReader
from lineage.check.serializers import CheckSerializer
from lineage.check.summary import as_markdown
from lineage.check.verdicts import check_migration
from lineage.formats.base import SqlOptions
from lineage.formats.sql_trees.scope import one_input
from lineage.serializers import serialize
from tests.support.sql import write_files

SHOP = {
    "tables": """CREATE TABLE users (id int, email text, age int, city text, unused int);
        CREATE TABLE log (who int, note text); CREATE TABLE lonely (x int);
        CREATE TABLE wide (x int, y int); CREATE TABLE events (kind text, size int, at date);""",
    "mails": "CREATE VIEW mails AS SELECT email, id FROM users WHERE age > 17",
    "domains": "CREATE VIEW domains AS SELECT email FROM mails",
    "everything": "CREATE VIEW everything AS SELECT * FROM wide",
    "logging": "INSERT INTO log (who) SELECT id FROM users",
    "copying": "CREATE TABLE copied AS SELECT * FROM events",
    "kinds": "CREATE TABLE kinds AS SELECT kind FROM copied",
}


@pytest.fixture
def shop(catalog, tmp_path):
    catalog.import_path(write_files(tmp_path / "shop", **SHOP), "shop")
    return catalog


def check(sql, dialect=None, strict=False):
    reader = CatalogReader.unrestricted()
    result = check_migration(reader, [("m.sql", sql)], SqlOptions(dialect), strict=strict)
    return serialize(CheckSerializer, result)


def broken(result):
    return {b["parts"][-1] for change in result["changes"] for b in change["breaks"]}


MAILS = {"mails", "mails.sql"}


VERDICTS = [
    ("ALTER TABLE users DROP COLUMN email", "breaks", MAILS),
    ("ALTER TABLE users RENAME age TO years", "breaks", MAILS),
    ("ALTER TABLE users ALTER COLUMN age TYPE bigint", "breaks", MAILS),
    ("ALTER TABLE users DISABLE TRIGGER ALL, DROP age", "breaks", MAILS),
    ("DO $$ BEGIN ALTER TABLE users DROP COLUMN age; END $$", "breaks", MAILS),
    ("ALTER TABLE users DROP COLUMN unused", "safe", set()),
    ("ALTER TABLE users ADD note text; CREATE INDEX i ON users (id)", "safe", set()),
    ("CREATE TABLE fresh (x int); ALTER TABLE fresh DROP x; DROP TABLE fresh", "safe", set()),
    ("ALTER TABLE log DROP COLUMN who", "breaks", {"logging.sql"}),
    ("ALTER TABLE log DROP COLUMN note", "safe", set()),
    ("DROP TABLE log", "breaks", {"logging.sql"}),
    ("ALTER TABLE wide DROP COLUMN y", "breaks", {"everything", "everything.sql"}),
    ("ALTER TABLE events DROP COLUMN size", "safe", set()),
    ("ALTER TABLE events DROP COLUMN kind", "breaks", {"kinds", "kinds.sql"}),
    ("DROP VIEW domains", "safe", set()),
    ("ALTER VIEW mails RENAME TO post", "breaks", {"domains", "domains.sql"}),
    ("DROP VIEW everything; ALTER TABLE wide DROP y", "safe", set()),
    (
        "CREATE OR REPLACE VIEW everything AS SELECT x, 0 y FROM wide; ALTER TABLE wide DROP y",
        "safe",
        set(),
    ),
    (
        "CREATE OR REPLACE VIEW mails AS SELECT id FROM users",
        "breaks",
        {"domains", "domains.sql"},
    ),
    (
        "CREATE VIEW towns AS SELECT city FROM users; ALTER TABLE users DROP city",
        "breaks",
        set(),
    ),
    ("DROP SCHEMA public CASCADE", "breaks", {"logging.sql"}),
    ("DROP TABLE nowhere", "unknown", set()),
    ("ALTER TABLE users DROP COLUMN nothing_", "unknown", set()),
    ("ALTER TABLE lonely DROP COLUMN x", "unknown", set()),
    ("FROB TABLE users", "unknown", set()),
    ("DROP TYPE mood CASCADE", "unknown", set()),
]


def test_verdicts(shop):
    for sql, verdict, breaks in VERDICTS:
        result = check(sql)
        assert (result["verdict"], broken(result)) == (verdict, breaks), sql
        assert all(change["reasons"] for change in result["changes"]), sql


WAYS_TO_CHANGE_A_COLUMN = [
    ("tsql", "EXEC sp_rename 'users.age', 'years', 'COLUMN'"),
    (
        "tsql",
        "IF COL_LENGTH('users', 'age') IS NOT NULL ALTER TABLE users DROP COLUMN unused, age",
    ),
    ("tsql", "ALTER TABLE [users] ALTER COLUMN [age] bigint NOT NULL"),
    ("oracle", "ALTER TABLE users DROP (unused, age)"),
    ("oracle", "ALTER TABLE users MODIFY (age NUMBER(3))"),
    ("mysql", "ALTER TABLE `users` CHANGE age years int"),
    ("mysql", "ALTER TABLE users MODIFY age bigint"),
    ("snowflake", "ALTER TABLE users DROP COLUMN unused, age"),
    ("bigquery", "ALTER TABLE `public.users` ALTER COLUMN age SET DATA TYPE NUMERIC"),
    ("spark", "ALTER TABLE users DROP COLUMNS (unused, age)"),
]


def test_each_dialects_way_to_change_a_column(shop):
    for dialect, sql in WAYS_TO_CHANGE_A_COLUMN:
        assert broken(check(sql, dialect)) == MAILS, sql


def test_a_statement_that_was_not_understood_leaves_what_it_names_unknown(catalog, tmp_path):
    catalog.import_path(write_files(tmp_path / "shop", **SHOP, odd="FROB users BY city"))
    city, unused = check("ALTER TABLE users DROP city, DROP unused")["changes"]
    assert (city["verdict"], [gap["file"] for gap in city["gaps"]]) == ("unknown", ["odd.sql"])
    assert (unused["verdict"], unused["gaps"]) == ("safe", [])


@pytest.mark.parametrize("why", ["past the limit on columns", "cut short"])
@pytest.mark.parametrize(
    ("dialect", "copy", "has_its_rows"),
    [
        ("postgres", "PARTITION OF wide FOR VALUES IN (1)", True),
        ("postgres", "() INHERITS (other, wide)", False),
        ("postgres", "(LIKE wide)", False),
        ("mysql", "LIKE wide", False),
        ("snowflake", "CLONE wide COPY GRANTS", True),
        ("bigquery", "COPY wide", True),
    ],
)
def test_a_copy_that_is_not_followed_leaves_its_originals_columns_unknown(
    catalog, tmp_path, monkeypatch, why, dialect, copy, has_its_rows
):
    statements = [
        "CREATE TABLE other (id int)",
        f"CREATE TABLE wide ({', '.join(f'c{number} int' for number in range(20))})",
        "CREATE VIEW firsts AS SELECT c0 FROM wide",  # or no lineage would be known at all
        f"CREATE TABLE twin {copy}" + " (" * (why == "cut short"),
    ]
    files = write_files(tmp_path / "sql", schema=";".join(statements))
    with one_input() as state:
        if why == "past the limit on columns":
            monkeypatch.setattr(limits, "SQL_COLUMNS_PER_CHARACTER", 0)
            state.columns_left = 30
        assert catalog.import_path(files, sql=SqlOptions(dialect)).gaps.new
    assert check("ALTER TABLE wide DROP COLUMN c7", dialect)["verdict"] == "unknown"
    assert any("twin" in name.lower() for name in catalog.impact("wide")) == has_its_rows


def test_a_reader_known_only_by_table_leaves_a_column_unknown_and_a_table_breaking(catalog):
    catalog.load("orders > board", "orders.total")
    assert check("ALTER TABLE orders DROP total")["verdict"] == "unknown"
    assert broken(check("DROP TABLE orders")) == {"board"}


def test_a_scans_readers_and_writers_break(catalog):
    catalog.load("a.x > job1.p > b.x > job2.p > c.x")
    assert broken(check("ALTER TABLE b DROP x")) == {"job1", "job2"}


def test_owners_and_tags_are_told_and_names_stay_text(catalog):
    catalog.load("a.x > <b>|@all.x", properties={"<b>|@all": {"owner": "finance"}})
    catalog.tag("a.x")
    result = check("ALTER TABLE a DROP x")
    assert result["changes"][0]["tags"] == ["PII"]
    row = "| /P/\\<b\\>\\|@\u200ball | Table | reads a.x | finance | PII (contains) |"
    assert row in as_markdown(result).splitlines()


def test_what_the_caller_may_not_see_still_counts(catalog, cast):
    catalog.load("open.x > secret.x", "open.y")
    cast.admin.post("/grants", {"holder": "viewer", "path": "/P/open"})
    body = {"sql": "ALTER TABLE open DROP x"}
    answer = cast.viewer.post("/api/v1/check", body, content_type="application/json")
    assert (answer.json()["verdict"], answer.json()["changes"][0]["hidden_breaks"]) == ("breaks", 1)
    page = cast.viewer.post("/check", body)
    assert "1 thing that you may not see" in page.text
    assert "secret" not in answer.text + page.text


def test_the_command_asks_its_own_catalog_or_a_server(embedded, tmp_path):
    embedded.run("import", write_files(tmp_path / "shop", **SHOP))
    steps = write_files(
        tmp_path / "steps", bad="ALTER TABLE users DROP age", good="DROP VIEW domains"
    )
    assert "This is safe" in embedded.run("check", steps / "good.sql").stdout
    local = embedded.json("check", steps / "bad.sql", status=1)
    assert local["changes"][0]["file"] == str(steps / "bad.sql")
    assert local["changes"][0]["entity"]["path"] == "/PostgreSQL/public/users/age"
    embedded.environment["HEADWATER_TOKEN"] = embedded.admin_token()
    embedded.serve("--no-worker")
    assert embedded.json("check", steps / "bad.sql", "--server", embedded.url, status=1) == local


def test_the_owner_of_a_schema_is_told_for_the_tables_in_it(catalog):
    estate = BatchBuilder()
    schema = estate.entity(estate.provider("P"), "shop", "Schema", {"owner": "finance"})
    orders = estate.entity(schema, "orders", "Table")
    board = estate.entity(schema, "board", "Table")
    estate.edge(estate.entity(orders, "total", "Column"), estate.entity(board, "total", "Column"))
    catalog.commit(estate)
    (change,) = check("ALTER TABLE orders DROP total")["changes"]
    assert change["owners"] == ["finance"]
    assert [breakage["owners"] for breakage in change["breaks"]] == [["finance"]]


def test_sql_from_outside_is_a_doubt_only_if_strict(catalog, tmp_path):
    runs = "CREATE PROCEDURE run(q text) LANGUAGE plpgsql AS $$ BEGIN EXECUTE q; END $$"
    catalog.import_path(write_files(tmp_path / "shop", **SHOP, runs=runs))
    (change,) = check("ALTER TABLE users DROP unused")["changes"]
    assert (change["verdict"], change["gap_counts"]["open_ended"]) == ("safe", 1)
    assert check("ALTER TABLE users DROP unused", strict=True)["verdict"] == "unknown"


def test_a_routine_that_breaks_is_named_with_its_line(catalog, tmp_path):
    count = """CREATE FUNCTION townsfolk() RETURNS int LANGUAGE plpgsql AS $$
        BEGIN
          RETURN (SELECT count(city) FROM users);
        END $$"""
    catalog.import_path(write_files(tmp_path / "shop", **SHOP, count=count))
    (change,) = check("ALTER TABLE users DROP city")["changes"]
    assert [(each["path"], each["line"]) for each in change["breaks"]] == [
        ("/PostgreSQL/public/townsfolk", 3)
    ]


def test_a_foreign_key_is_a_relation_through_which_nothing_flows(catalog, tmp_path):
    keys = (
        "CREATE TABLE pet (keeper int REFERENCES keeper); CREATE TABLE keeper (id int PRIMARY KEY)"
    )
    catalog.import_path(write_files(tmp_path / "zoo", keys=keys))
    edges, _ = CatalogReader.unrestricted().edges_at(catalog.id("public.pet"))
    assert {(edge.start.label, edge.end.label, edge.kind) for edge in edges[:]} == {
        ("pet", "keeper", "RELATION"),
        ("pet.keeper", "keeper.id", "RELATION"),
    }


def test_a_restricted_caller_is_told_neither_safe_nor_a_hidden_name(catalog, cast, tmp_path):
    estate = """CREATE TABLE open.t (id int PRIMARY KEY, x int, y int);
        CREATE TABLE secret.child (t int CONSTRAINT secret_key REFERENCES open.t);
        CREATE VIEW secret.v AS SELECT x FROM open.t; FROB secret open.t y;
        CREATE PROCEDURE open.p() LANGUAGE sql AS 'DELETE FROM secret.child'"""
    catalog.import_path(write_files(tmp_path / "estate", all=estate))
    cast.admin.post("/grants", {"holder": "viewer", "path": "/PostgreSQL/open"})
    for sql in (
        "ALTER TABLE open.t DROP CONSTRAINT t_pkey",
        "ALTER TABLE open.t DROP y",
        "UPDATE open.t SET x = 1",
        "TRUNCATE open.t",
        "CALL open.p()",
        "DROP TABLE IF EXISTS child; CREATE TABLE child (n int)",
    ):
        answer = cast.viewer.post("/api/v1/check", {"sql": sql}, content_type="application/json")
        assert answer.json()["verdict"] != "safe", sql
        assert "secret" not in answer.text, sql


def test_a_check_that_takes_too_long_is_stopped_and_names_the_limit(shop):
    sql = "SELECT email, age + 1 FROM users WHERE city = 'x';" * 20_000
    with pytest.raises(HeadwaterError, match=r"stopped at the limit of 0\.2 seconds"):
        check_migration(CatalogReader.unrestricted(), [("m.sql", sql)], SqlOptions(), seconds=0.2)
    assert check("ALTER TABLE users DROP COLUMN unused")["verdict"] == "safe"


def test_a_name_that_fits_systems_of_two_dialects_is_not_called_safe(shop, tmp_path):
    erp = write_files(
        tmp_path / "erp",
        users="CREATE TABLE dbo.users (unused int); CREATE TABLE dbo.domains (email int)",
        used="CREATE VIEW dbo.used AS SELECT unused, email FROM dbo.users, dbo.domains",
    )
    shop.import_path(erp, "erp", sql=SqlOptions("tsql", provider="ERP"))
    drop = "ALTER TABLE users DROP COLUMN unused"
    replace = "CREATE OR REPLACE VIEW domains AS SELECT email FROM mails"
    for sql in (drop, replace, "DROP VIEW domains", "UPDATE users SET unused = 1"):
        assert (check(sql)["verdict"], check(sql, "postgres")["verdict"]) == ("unknown", "safe")
    assert check(drop)["changes"][0]["reasons"] == [
        "It may mean /ERP/dbo/users instead. Name the dialect or the provider."
    ]
    assert check(drop, "tsql")["verdict"] == "breaks"
    assert check("ALTER TABLE public.users DROP COLUMN unused")["verdict"] == "safe"
