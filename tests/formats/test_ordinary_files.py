"""A bundle as people really save it reads as the clean one does."""

import codecs
import csv
import io

import pytest

from tests.support.estate import manta_rows, manta_text

NAMES = ["007", "1.0", "NULL", "größe", 'a "b"', "a,b;c", "two\nlines", "d:\\data", " x "]
HEADERS = {
    "layer": ["ID", "Layer Name", "Layer Type"],
    "resource": ["Resource_Id", "Resource_Name", "Resource_Type", "Description", "Layer_Id"],
    "node": ["Node_Id", "Parent_Node_Id", "Node_Name", "Node_Type", "Resource_Id"],
    "edge": ["ID", "Source Node ID", "Target Node ID", "Edge Type", "Resource ID"],
}


def clean():
    sheets = manta_rows("a.x > b.x")
    sheets["node"] += [[f"n{n}", "a", name, "Column", "R"] for n, name in enumerate(NAMES)]
    return sheets


def spreadsheet(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def padded(rows):
    return "".join(
        ", ".join(manta_text([[cell]]).rstrip("\n") for cell in row) + "\n" for row in rows
    )


VARIANTS = {
    "header": lambda header, rows: manta_text([header, *rows]),
    "IBM's spaced header": lambda header, rows: ", ".join(header) + "\n" + manta_text(rows),
    "a space after each comma": lambda header, rows: padded([header, *rows]),
    "byte-order mark": lambda header, rows: codecs.BOM_UTF8 + manta_text(rows).encode(),
    "UTF-16": lambda header, rows: manta_text([header, *rows]).encode("utf-16"),
    "UTF-16 without a mark": lambda header, rows: manta_text(rows).encode("utf-16-le"),
    "Windows-1252": lambda header, rows: manta_text(rows).encode("cp1252"),
    "doubled quotes and CRLF": lambda header, rows: spreadsheet([header, *rows]),
    "semicolons": lambda header, rows: spreadsheet(rows, delimiter=";"),
    "tabs": lambda header, rows: spreadsheet([header, *rows], delimiter="\t"),
    "a sep line": lambda header, rows: "sep=;\r\n" + spreadsheet(rows, delimiter=";"),
    "title and blank rows": lambda header, rows: spreadsheet(
        [["Export"], [], header, [""] * 5, *rows, []]
    ),
    "a title and no header": lambda header, rows: spreadsheet([["Export"], [], *rows]),
    "empty last cells": lambda header, rows: spreadsheet(
        [[*row, "", ""] for row in [header, *rows]]
    ),
    "other column order": lambda header, rows: spreadsheet(row[::-1] for row in [header, *rows]),
    "a column of notes": lambda header, rows: spreadsheet(
        [["Notes", *header], *(["ok", *r] for r in rows)]
    ),
    "children first": lambda header, rows: manta_text(rows[::-1]),
    "lower-case edge types": lambda header, rows: manta_text(rows).replace("DIRECT", "direct"),
    "a lone backslash": lambda header, rows: manta_text(rows).replace("\\\\data", "\\data"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_makes_no_revision(catalog, variant):
    catalog.import_sheets(clean())
    assert [child["parts"][-1] for child in catalog.show("a")["children"]] == ["x", *NAMES]
    saved = {kind: VARIANTS[variant](HEADERS[kind], rows) for kind, rows in clean().items()}
    result = catalog.import_sheets(saved)
    assert (result.revision, result.problems) == (None, [])


@pytest.mark.parametrize("written", ['"d:\\"', '"d:\\\\"', "d:\\"])
def test_a_backslash_may_end_a_cell(catalog, written):
    catalog.import_sheets(manta_rows("a") | {"node_attribute": f"a,drive,{written}\na,other,x\n"})
    assert catalog.show("a")["properties"] == {"drive": "d:\\", "other": "x"}


@pytest.mark.parametrize("write", [manta_text, spreadsheet])
@pytest.mark.parametrize(
    "code",
    [
        "BEGIN\n  DELETE FROM t;\n  COMMIT;\nEND;",
        "select\n\ta\n\t+b\n\t+c",
        'a || "b", \n|| "c";\n|| d;\n|| e',
    ],
)
def test_delimiters_inside_a_quoted_script_are_its_text(catalog, write, code):
    catalog.import_sheets(manta_rows("job") | {"source_code": write([["job", code]])})
    assert catalog.show("job")["properties"] == {"source code": code}


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("cp1252", ["año", "señor"]),
        ("cp1252", ["Straße", "Prénom", "São Paulo", "Preis in €"]),
        ("cp1250", ["příjmení", "částka", "město"]),
        ("cp1250", ["imię", "płeć", "wartość"]),
        ("cp1251", ["клиент", "фамилия"]),
        ("cp1253", ["πελάτης", "όνομα"]),
        ("cp1254", ["müşteri", "doğum_tarihi", "adı"]),
        ("cp932", ["顧客番号", "名前", "メールアドレス"]),
        ("gb18030", ["客户编号", "订单日期", "姓名"]),
    ],
)
def test_a_windows_code_page_is_told_and_named(catalog, page, names):
    sheets = manta_rows(*(f"a.{n}" for n in range(len(names))))
    for row, name in zip(sheets["node"][1:], names, strict=True):
        row[2] = name
    result = catalog.import_sheets(sheets | {"node": manta_text(sheets["node"]).encode(page)})
    assert [child["parts"][-1] for child in catalog.show("a")["children"]] == names
    assert "node.csv is not Unicode" in result.warnings[0]


def test_a_named_encoding_overrules_the_guess(catalog):
    sheets = manta_rows("a.č")
    encoded = sheets | {"node": manta_text(sheets["node"]).encode("cp1250")}
    assert catalog.import_sheets(encoded, encoding="cp1250").warnings == []
    assert catalog.names() == {"a", "a.č"}
