"""Bytes become the text that was saved, or the user is told that they may not have."""

import io

import pytest

from catalog.errors import BadInputError
from lineage.formats.base import ReadContext
from lineage.formats.files import InputFile
from lineage.formats.text import as_utf8, sample_text

ROWS = "".join(f'"{number}","1","order_{number}","Column","R"\n' for number in range(20_000))
DAMAGED = "größe\nstraße\n".encode() * 20 + b"bad \xff\n"


def read(data, encoding=None):
    context = ReadContext(encoding=encoding)
    file = InputFile("node.csv", len(data), lambda: io.BytesIO(data))
    return as_utf8(file, context).decode(), context.warnings


@pytest.mark.parametrize("named", [None, "cp1250"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_unicode_is_read_without_a_warning_even_if_its_only_accent_comes_last(encoding, named):
    text = ROWS + "größe\n"
    assert read(text.encode(encoding), named) == (text, [])


def test_a_code_page_is_announced_even_if_its_only_accent_comes_last():
    text = ROWS + '"9","1","größe","Column","R"\n'
    found, (warning,) = read(text.encode("cp1252"))
    assert found == text
    assert "read as cp1252, which gives “größe”" in warning


def test_a_named_encoding_reads_a_file_that_is_too_small_to_guess():
    assert read("größe".encode("cp1252"), "cp1252") == ("größe", [])


def test_damaged_utf8_is_not_garbled_in_silence():
    _, (warning,) = read(DAMAGED)
    assert "node.csv is not Unicode" in warning


def test_damaged_utf8_is_refused_with_its_line_if_utf8_is_named():
    with pytest.raises(BadInputError) as error:
        read(DAMAGED, "utf-8")
    assert error.value.problems[0].line == 41


def test_utf8_that_starts_like_a_binary_format_is_still_read():
    assert read("BMI,größe\n".encode()) == ("BMI,größe\n", [])


def test_a_sample_may_end_inside_a_character():
    assert sample_text("größe größe".encode()[:-2]).startswith("größe grö")
