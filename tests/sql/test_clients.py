"""Scripts are cut into statements as the programs that run them do."""

import pytest

from catalog.gaps import Cause
from lineage.formats.sql.dialects import rules_of
from lineage.formats.sql.model import Script
from lineage.formats.sql.splitting.clients.base import Session
from lineage.formats.sql.splitting.splitter import Splitter
from lineage.formats.sql.splitting.statements import passages, statements_of
from lineage.formats.sql.splitting.unfollowed import Unfollowed
from tests.support.sql import Replayed

LOAD = "INSERT INTO t SELECT x FROM a"


def described(statement):
    if isinstance(statement.command, Unfollowed):
        return statement.command.cause
    return " ".join(statement.span.text_without_comments.split())


def read(dialect, text):
    return [described(statement) for statement in statements_of(text, rules_of(dialect))]


def read_files(dialect, **texts):
    scripts = [Script(f"{name.replace('__', '/')}.sql", text) for name, text in texts.items()]
    return [
        (passage.script.name, described(statement))
        for passage in passages(scripts, rules_of(dialect))
        for statement in passage.statements
    ]


BEFORE_A_STATEMENT = {
    "oracle": [
        "SET LINESIZE 200",
        "set verify off feed off;",
        "PROMPT it's done; really",
        "PRO ------",
        "REM don't",
        "SPOOL /tmp/*.log",
        "WHENEVER SQLERROR EXIT SQL.SQLCODE ROLLBACK",
        "/",
        "COLUMN x FORMAT a10 -\n HEADING 'It''s'",
        "SHOW ERRORS",
        "sho err;",
        "TTITLE OFF",
        "VARIABLE n NUMBER",
        "DEFINE a = 1",
        "ACCEPT a PROMPT 'Who?'",
        "CONNECT / AS SYSDBA",
        "HOST echo hello",
        "SET ROLE ALL;",
        "GRANT SELECT ON a TO &who;",
        "/* /* */",
        "\ufeffREM x",
    ],
    "tsql": [
        ':setvar Path "C:\\it\'s"',
        ":on error exit",
        "GO 5",
        "go -- again",
        "PRINT 'a'",
        "SET NOCOUNT ON",
        "BEGIN TRAN",
        "COMMIT",
        "/* a /* b */ ' */",
        "GRANT SELECT, INSERT ON a TO u",
        "SET IDENTITY_INSERT dbo.t ON",
        "USE [shop]",
        "SET NOCOUNT ON\n\ufeffGO",
        ":connect here",
    ],
    "postgres": [
        "\\echo it's",
        "\\set ON_ERROR_STOP on",
        "\\timing \\pset pager off",
        "\\connect shop",
        "\\if :fresh\n\\else\n\\endif",
        "/* a /* b */ ' */",
        "\\restrict k3y",
        "\ufeff",
        "BEGIN;",
        "\\x \\\\",
        "-- +goose Down\nDROP TABLE t;\n-- +goose Up",
        "{# it's #}",
        "--changeset ann:1\nSET a = 1\n--changeset ann:2",
        "SET a = 1 \\g",
    ],
    "mysql": [
        "# it's",
        "use shop",
        "DELIMITER ;",
        "/*!40101 SET @OLD=@@SQL_MODE, SQL_MODE='' */;",
        "/*M!999999\\- enable the sandbox mode */",
        "SHOW TABLES\\G",
        'SET a = "it\'s";',
        "tee x.log",
    ],
    "snowflake": ["!set variable_substitution=true", "!print it's", "// it's", "USE ROLE r;"],
    "db2": ["CONNECT TO shop@", "ECHO it's", "--#SET TERMINATOR !\nCOMMIT!\n--#SET TERMINATOR ;"],
    "hive": [
        "SET mapred.job.name=it's;",
        "ADD JAR /lib/*.jar;",
        "!connect jdbc:hive2://h",
        "dfs -rm /a/*;",
    ],
    "sqlite": [".mode csv", "PRAGMA foreign_keys=OFF;"],
}


@pytest.mark.parametrize("dialect", BEFORE_A_STATEMENT)
def test_a_command_swallows_no_statement(dialect):
    found = {
        line: read(dialect, f"{line}\n{LOAD};\n{line}\n") for line in BEFORE_A_STATEMENT[dialect]
    }
    assert found == {line: [LOAD] for line in found}


BLOCKS = [
    ("oracle", "BEGIN IF a THEN b := CASE WHEN c THEN 1 END; END IF; END"),
    ("oracle", "DECLARE n INT; PROCEDURE p IS BEGIN NULL; END; BEGIN p; END"),
    ("oracle", "<<l>> BEGIN CASE a WHEN 1 THEN LOOP NULL; END LOOP; END CASE; END l"),
    ("oracle", "CREATE PACKAGE p AS PROCEDURE a; FUNCTION b RETURN INT; END p"),
    ("oracle", "CREATE PACKAGE BODY p AS PROCEDURE a IS BEGIN s := q'!';!'; END; BEGIN a; END"),
    (
        "oracle",
        "CREATE TYPE BODY o AS CONSTRUCTOR FUNCTION o RETURN SELF AS RESULT IS"
        " BEGIN RETURN; END; END",
    ),
    (
        "oracle",
        "CREATE TRIGGER g FOR INSERT ON a COMPOUND TRIGGER AFTER EACH ROW IS"
        " BEGIN NULL; END AFTER EACH ROW; END",
    ),
    ("oracle", "CREATE FUNCTION f RETURN INT AS LANGUAGE JAVA NAME 'F.f() return int'"),
    ("postgres", "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN a THEN 1 END; END"),
    ("postgres", "CREATE RULE r AS ON INSERT TO a DO (DELETE FROM t; DELETE FROM b)"),
    ("postgres", "DO $a$ BEGIN EXECUTE $$;$$; END $a$"),
    (
        "mysql",
        "CREATE PROCEDURE p() l: BEGIN IF a THEN SELECT IF(a, 1, 2), begin, end"
        " FROM b; END IF; END l",
    ),
    (
        "mysql",
        "CREATE TRIGGER g BEFORE INSERT ON a FOR EACH ROW IF NEW.x THEN SET NEW.y = 1; END IF",
    ),
    ("mysql", "CREATE FUNCTION f(a int) RETURNS int RETURN IF(a, 1, 2)"),
    ("bigquery", "IF a THEN DROP TABLE IF EXISTS b; ELSE BEGIN TRANSACTION; END IF"),
    (
        "bigquery",
        "FOR r IN (SELECT 1) DO WHILE a DO SELECT CASE WHEN a THEN IF(b, 1, 2)"
        " END; END WHILE; END FOR",
    ),
    ("snowflake", "DECLARE n INT; BEGIN WHILE (n < 1) LOOP n := 1; END LOOP; END"),
    (
        "db2",
        "CREATE PROCEDURE p() BEGIN DECLARE n INT; REPEAT SET n = 1; UNTIL n = 1 END REPEAT; END",
    ),
    ("sqlite", "CREATE TRIGGER g AFTER INSERT ON a BEGIN DELETE FROM t; END"),
]


@pytest.mark.parametrize(("dialect", "block"), BLOCKS)
def test_a_block_is_kept_whole_and_ends_by_itself(dialect, block):
    pieces = Splitter(f"{block};\n{LOAD};", rules_of(dialect), Session()).pieces()
    assert [piece.span.text for piece in pieces] == [block, LOAD]


@pytest.mark.parametrize(
    ("dialect", "script"),
    [
        ("mysql", "DELIMITER $$\nCREATE PROCEDURE p() BEGIN DO 1; END$$\nDELIMITER ;\n"),
        ("mysql", "delimiter //\nCREATE PROCEDURE p() BEGIN DO 1; END //\n"),
        ("mysql", "DELIMITER ;;\n/*!50003 CREATE*/ /*!50003 PROCEDURE p() BEGIN DO 1; END */;;\n"),
        ("db2", "--#SET TERMINATOR @\nCREATE PROCEDURE p() BEGIN DO 1; END@\n"),
        ("db2", "CREATE PROCEDURE p() BEGIN DO 1; END @\n"),
    ],
)
def test_a_delimiter_ends_a_routine(dialect, script):
    pieces = Splitter(script + LOAD, rules_of(dialect), Session()).pieces()
    texts = [" ".join(piece.span.text_without_comments.split()) for piece in pieces]
    assert texts == ["CREATE PROCEDURE p() BEGIN DO 1; END", LOAD]


@pytest.mark.parametrize(
    ("dialect", "script"),
    [
        ("oracle", "DEFINE s = 'a'\nINSERT INTO t SELECT x FROM &&S;"),
        ("oracle", "SET DEFINE ^\nDEF c = x\nINSERT INTO t SELECT ^c. FROM a;"),
        ("tsql", ":setvar Source a\nINSERT INTO t SELECT x FROM $(source)"),
        ("postgres", "\\set s 'a'\nINSERT INTO t SELECT x FROM :s;"),
        ("snowflake", "!define s=a\nINSERT INTO t SELECT x FROM &{s};"),
        ("hive", "SET hivevar:s=a;\nINSERT INTO t SELECT x FROM ${hivevar:s};"),
    ],
)
def test_variables_are_filled_in(dialect, script):
    assert read(dialect, script) == [LOAD]


@pytest.mark.parametrize(
    ("dialect", "script", "cause"),
    [
        ("oracle", "INSERT INTO t SELECT x FROM a_&year;", Cause.BUILT_AT_RUN_TIME),
        ("tsql", "INSERT INTO t SELECT x FROM [$(Source)]", Cause.BUILT_AT_RUN_TIME),
        ("postgres", 'INSERT INTO t SELECT x FROM :"source";', Cause.BUILT_AT_RUN_TIME),
        ("postgres", "\\set s a\n\\if :b\n\\set s b\n\\endif\nTABLE :s;", Cause.BUILT_AT_RUN_TIME),
        ("postgres", "SELECT x FROM {{ ref('a') }}", Cause.BUILT_AT_RUN_TIME),
        ("postgres", "SELECT {% if a %} x {% endif %} FROM a", Cause.BUILT_AT_RUN_TIME),
        ("postgres", "SELECT format('DROP TABLE %I', x) FROM a \\gexec", Cause.BUILT_AT_RUN_TIME),
        (
            "postgres",
            "SELECT x FROM a \\gset\nINSERT INTO t VALUES (:'x');",
            Cause.BUILT_AT_RUN_TIME,
        ),
        (
            "oracle",
            "COL x NEW_VALUE v\nSELECT x FROM a;\nINSERT INTO t VALUES ('&v');",
            Cause.BUILT_AT_RUN_TIME,
        ),
        ("postgres", "\\! psql -f more.sql", Cause.OTHER_LANGUAGE),
        ("databricks", "-- MAGIC %python\n-- MAGIC spark.table('a')", Cause.OTHER_LANGUAGE),
        ("postgres", "\\frobnicate a", Cause.NOT_UNDERSTOOD),
        ("postgres", f"/* a /* b */\n{LOAD};", Cause.NOT_UNDERSTOOD),
        ("tsql", f"PRINT 'a\nGO\n{LOAD};", Cause.NOT_UNDERSTOOD),
        ("postgres", f"DO $$ BEGIN\n{LOAD};", Cause.NOT_UNDERSTOOD),
        ("mysql", "source more.sql", Cause.MISSING_FILE),
    ],
)
def test_what_cannot_be_followed_is_a_gap(dialect, script, cause):
    assert read(dialect, script)[-1] == cause


def test_a_variable_that_stands_for_a_value_is_no_gap():
    assert read("oracle", f"{LOAD} WHERE y = &1 AND z = 'R&D'") == [
        f"{LOAD} WHERE y = 0 AND z = 'R&D'"
    ]
    assert read("postgres", "SELECT x[1:n], y::int FROM a") == ["SELECT x[1:n], y::int FROM a"]


def test_a_schema_that_is_not_known_is_named_after_its_variable():
    found = read("postgres", "SELECT x FROM ${stage}_raw.a")
    assert found == ['SELECT x FROM "${stage}_raw".a', Cause.BUILT_AT_RUN_TIME]
    assert read("oracle", "CREATE TABLE &&s..a (x INT)") == ['CREATE TABLE "&s".a (x INT)']
    script = "ALTER SESSION SET CURRENT_SCHEMA = &s;\nSELECT x FROM a"
    assert statements_of(script, rules_of("oracle"))[0].search_path[0][0].text == "&s"


@pytest.mark.parametrize(
    "copy",
    [
        "COPY a FROM stdin (FORMAT csv);\n1,it's; /*\n\\.",
        "COPY a FROM stdin;\n1\t2\ncreate table\t3\n\\.",
        "\\copy a from stdin\n1\t'\n\\.",
        "\\copy a (x) from data/a.csv csv header",
        "COPY a FROM STDIN;",
    ],
)
def test_copied_rows_are_not_sql(copy):
    first, second = statements_of(f"{copy}\n{LOAD}", rules_of("postgres"))
    assert (first.error, first.span.tokens[0].word, second.span.text) == ("", "COPY", LOAD)


@pytest.mark.parametrize("dialect", ["mysql", "tsql"])
@pytest.mark.parametrize("between", [",", ";\nINSERT INTO t VALUES "])
def test_long_runs_of_constant_rows_are_skipped_but_no_query_among_them(dialect, between):
    rows = between.join(f"({number}, 'a;b')" for number in range(500))
    statements = read(dialect, f"INSERT INTO t VALUES {rows}{between}(1, (SELECT x FROM a))")
    assert "(SELECT x FROM a)" in statements[-1]
    assert len("".join(statements)) < 100


def test_rows_that_differ_only_in_their_constants_are_skipped():
    rows = ", ".join(f"({number}, dbo.code(N'c{number}'), @now)" for number in range(500))
    (statement,) = read("tsql", f"INSERT INTO t VALUES {rows}, (1, dbo.code('x'), @secret)")
    assert "@secret" in statement
    assert len(statement) < 100


@pytest.mark.parametrize(
    ("dialect", "include"),
    [
        ("postgres", "\\ir steps/two.sql"),
        ("postgres", "\\i :root/steps/two.sql"),
        ("oracle", "@@steps/two"),
        ("oracle", "START db/steps/two.sql one;"),
        ("tsql", ':r ".\\Steps\\Two.sql"'),
        ("mysql", "source /srv/db/steps/two.sql;"),
        ("snowflake", "!source steps/two.sql"),
        ("sqlite", ".read steps/two.sql"),
    ],
)
def test_an_include_is_read_in_its_place_and_only_there(dialect, include):
    found = read_files(dialect, db__steps__two="SELECT 2", db__z=f"SELECT 1;\n{include}\nSELECT 3")
    assert found == [
        ("db/z.sql", "SELECT 1"),
        ("db/steps/two.sql", "SELECT 2"),
        ("db/z.sql", "SELECT 3"),
    ]


def test_a_namesake_in_another_folder_is_not_taken_for_an_include():
    found = read_files("postgres", main="\\ir new/two.sql", two="SELECT 2")
    assert found == [("main.sql", Cause.MISSING_FILE), ("two.sql", "SELECT 2")]


def test_an_included_script_gets_the_variables_and_the_schema():
    scripts = [Script("a.sql", "SELECT x FROM &1;"), Script("b.sql", "CONNECT hr/secret\n@a jobs")]
    (statement,) = [
        each for found in passages(scripts, rules_of("oracle")) for each in found.statements
    ]
    assert (statement.span.text, statement.search_path[0][0].text) == ("SELECT x FROM jobs", "HR")


def test_includes_that_loop_or_multiply_end_in_gaps():
    assert read_files("postgres", a="\\i b.sql", b="\\i a.sql") == [("b.sql", Cause.MISSING_FILE)]
    doubling = {f"f{n}": f"\\i f{n + 1}.sql\n" * 2 for n in range(30)}
    found = read_files("postgres", **doubling, f30="SELECT 1")
    assert {text for _, text in found} == {"SELECT 1", Cause.MISSING_FILE}
    assert len(found) < 1_000


def test_databases_are_named_only_where_there_are_several():
    def paths(script):
        statements = statements_of(script, rules_of("postgres"))
        return [[name.text for path in each.search_path for name in path] for each in statements]

    assert paths("SET search_path = s;\n\\c shop\nSELECT 1;") == [[]]
    assert paths("\\c shop\nSELECT 1;\n\\c crm\nSELECT 1;") == [
        ["shop", "public"],
        ["crm", "public"],
    ]


def test_lines_are_those_of_the_file():
    script = (
        "-- migrate:down\nDROP TABLE a;\n-- migrate:up\n\\set s a\n/*\n*/"
        " SELECT 1\nFROM :s;\nSELECT 2"
    )
    assert [each.span.line for each in statements_of(script, rules_of("postgres"))] == [6, 8]


def test_a_query_that_sets_a_variable_is_code_however_long_it_is():
    script = f"SELECT {' + '.join('x' * 30)} FROM a INTO @sum; INSERT INTO t VALUES (@sum)"
    read = Replayed("CREATE TABLE a (x int); CREATE TABLE t (p int)", script, dialect="mysql")
    assert "a.x > t.p" in read.edges()
