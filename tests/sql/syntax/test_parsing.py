import dataclasses
import random
import tomllib
from pathlib import Path

import pytest

from catalog import limits
from lineage.formats.sql.dialects import Name, rules_of
from lineage.formats.sql.routines.syntax import form, parse_text
from lineage.formats.sql.routines.syntax.walk import walk
from lineage.formats.sql.splitting.tokens import Span, tokenize
from tests.sql.syntax.outline import outline, parsed

CASES = [
    (dialect, case["code"].strip(), case["form"])
    for dialect, cases in tomllib.loads(Path(__file__).with_name("cases.toml").read_text()).items()
    for case in cases
]
IDS = [f"{dialect}: {code[:40]}" for dialect, code, _ in CASES]
STRAY = "(select secret from vault)"


@pytest.mark.parametrize(("dialect", "code", "expected"), CASES, ids=IDS)
def test_code_has_the_expected_structure(dialect, code, expected):
    assert outline(dialect, code) == " ".join(expected.replace("{\n", "{").split())


def contents(value):
    """Yield the text that the analysis is given, without the spans of whole statements."""
    if isinstance(value, Span | Name):
        yield value.text
    elif isinstance(value, form.Unread):
        yield value.span.text
    elif isinstance(value, tuple):
        for item in value:
            yield from contents(item)
    elif dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            if field.name != "span":
                yield from contents(getattr(value, field.name))


def breaks_in(code):
    return [position for position, character in enumerate(code) if character.isspace()]


@pytest.mark.parametrize(("dialect", "code"), [case[:2] for case in CASES], ids=IDS)
def test_a_query_is_never_lost_wherever_it_is_put(dialect, code):
    lost = []
    for position in breaks_in(code):
        changed = f"{code[:position]} {STRAY} {code[position:]}"
        is_literal = any(
            STRAY in token.text and len(token.text) < 50 and token.kind == "string"
            for token in tokenize(changed, rules_of(dialect))
        )
        if not is_literal and "vault" not in " ".join(contents(parsed(dialect, changed))):
            lost.append(changed[max(position - 30, 0) : position + 40])
    assert lost == []


@pytest.mark.parametrize(("dialect", "code"), [case[:2] for case in CASES], ids=IDS)
def test_damaged_code_is_parsed_to_its_end(dialect, code):
    choices = random.Random(code)
    for _ in range(25):
        pieces = code.split()
        for _ in range(choices.randint(1, 3)):
            start = choices.randrange(len(pieces))
            pieces[start : start + choices.randint(0, 2)] = [
                choices.choice([*pieces, "(", ")", ";"])
            ]
        damaged = " ".join(pieces[: choices.randint(1, 2 * len(pieces))]) + " ; select last_word"
        units = parsed(dialect, damaged)
        assert "last_word" in " ".join(contents(units)).lower(), damaged


@pytest.mark.parametrize(
    ("dialect", "opening", "closing"),
    [
        ("postgres", "if a then ", " end if;"),
        ("oracle", "declare procedure p is begin ", " end; begin null; end;"),
        ("oracle", "$if a $then ", " $end"),
        ("tsql", "while a = 1 ", ""),
        ("mysql", "l: begin declare exit handler for 1 ", " end;"),
        ("snowflake", "loop ", " end loop;"),
    ],
)
def test_code_that_is_nested_too_deeply_is_unread(dialect, opening, closing):
    depth = 5 * limits.SQL_NESTING
    units = parsed(dialect, opening * depth + "delete from t;" + closing * depth)
    unread = [node for unit in units for node in walk(unit) if isinstance(node, form.Unread)]
    assert f"The limit is {limits.SQL_NESTING} levels" in unread[0].reason
    assert "delete from t" in unread[0].span.text


def test_statements_in_a_string_keep_their_lines():
    code = "do $$\nbegin\n  select a\n  into v\n  from t;\n  v := 1;\nend $$"
    block = parse_text(code, rules_of("postgres"), first_line=10)
    query, assignment = [node for node in walk(block) if not isinstance(node, form.Block)]
    assert (query.line, query.sql.line_of(query.sql.tokens[-1]), assignment.line) == (12, 14, 15)


def test_a_string_without_statements_is_no_block():
    assert parse_text("-- nothing\n;", rules_of("tsql")) is None
