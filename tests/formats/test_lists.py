import contextlib
import csv
import io
import json
import random

import openpyxl
import pytest

from catalog.batch.builder import BatchBuilder
from catalog.errors import BadInputError, HeadwaterError
from catalog.read.reader import CatalogReader
from catalog.write.commit import CommitOptions
from catalog.write.types import TypeDraft, extend_table_model
from lineage.formats.files import files_at
from lineage.imports.files import ReadOptions, import_files
from tests.support.estate import EDITOR

ENTITIES = [["path", "type"], ["/S/a/größe", "Column"], ["/S/b/2024", "Column"], ["/S/a", "View"]]
LINEAGE = [["From", "To", "via"], ["/S/a/größe", "/S/b/2024", "copy"]]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def load(path, **options):
    results = []
    commit_options = CommitOptions("list", "a test", allow_mass_removal=True)
    import_files(files_at([path]), commit_options, ReadOptions(**options), on_rows=results.append)
    return list(csv.DictReader(io.StringIO(results[0].as_csv().decode("utf-8-sig"))))


def folder_of(tmp_path, **lists):
    for name, rows in lists.items():
        (tmp_path / f"{name}.csv").write_text(as_csv(rows))
    return tmp_path


def test_a_workbook_and_files_as_people_save_them_read_alike(catalog, tmp_path):
    book = openpyxl.Workbook()
    for rows in (LINEAGE, ENTITIES):
        sheet = book.create_sheet()
        for row in [["Our list"], [], *rows]:
            sheet.append(row)
    book.save(tmp_path / "all.xlsx")
    catalog.import_path(tmp_path / "all.xlsx")
    assert catalog.impact("größe") == {"b.2024": ("direct", 1), "copy": ("direct", 1)}
    assert catalog.show("/S/a")["type"] == "View"
    (folder := tmp_path / "saved").mkdir()
    (folder / "one.txt").write_text(as_csv(LINEAGE, delimiter="\t"), "utf-16")
    (folder / "two.csv").write_text(
        "sep=;\n" + as_csv([*ENTITIES, ["", ""]], delimiter=";"), "cp1252"
    )
    assert catalog.import_path(folder).revision is None


def test_running_again_does_only_what_failed_and_removes_what_is_gone(catalog, tmp_path):
    folder = folder_of(tmp_path, entities=ENTITIES[:2], lineage=LINEAGE)
    with pytest.raises(BadInputError):
        load(folder)
    first = load(folder, skip_bad_rows=True)
    assert [row["outcome"] for row in first] == ["loaded", "failed"]
    assert "“/S/b/2024” is not found" in first[1]["reason"]
    second = load(folder_of(tmp_path, entities=ENTITIES[:3]))
    assert [row["outcome"] for row in second] == ["unchanged", "loaded", "loaded"]
    load(folder_of(tmp_path, lineage=LINEAGE[:1]))
    assert catalog.impact("größe") == {}


def test_a_list_curates_what_a_scan_declares(catalog, tmp_path):
    catalog.load("a.x > b.x", properties={"a.x": {"description": "From the scan"}})
    rows = [
        ["Path", "Tags", "Owners", "Description"],
        ["a.x", "Email; Finance", "Ops; Legal", "'=a formula?"],
    ]
    load(folder_of(tmp_path, curation=rows))
    assert catalog.show("a.x")["properties"] == {
        "description": "=a formula?",
        "owner": ["Legal", "Ops"],
    }
    assert catalog.inheritors("PII") == catalog.inheritors("Finance") == {"b.x"}


def test_dataworks_columns(catalog, tmp_path):
    names = [f"custom_erp-{level}" for level in ("database", "table", "column")]
    extend_table_model(TypeDraft("erp"), EDITOR, names)
    entities = [
        ["entity_type", "name", "parent_entity_id", "columns_json"],
        [
            names[1],
            "sale",
            "custom_erp-database:site::shop",
            json.dumps([{"name": "net", "type": "int"}]),
        ],
        [names[0], "shop", "custom_erp:site", ""],
    ]
    lineage = [
        ["src_id", "dst_id", "task_id", "task_type"],
        ["custom_erp-column:site::shop::sale:net", "custom-report:weekly", "load", "custom-sql"],
    ]
    results = load(folder_of(tmp_path, entities=entities, lineage=lineage))
    assert results[0]["subject"] == "custom_erp-table:site::shop::sale"
    assert "custom-report.weekly" in catalog.impact("sale.net")


@pytest.mark.parametrize("extension", ["csv", "xlsx"])
def test_the_templates_load(catalog, cast, tmp_path, extension):
    for name in ("entities", "lineage", "dataworks-lineage"):
        content = cast.admin.get(f"/imports/templates/{name}.{extension}").content
        (tmp_path / f"{name}.{extension}").write_bytes(content)
    assert [row["outcome"] for row in load(tmp_path)] == ["loaded"] * 3


def test_a_list_finds_a_column_whose_name_holds_a_dot(catalog, tmp_path):
    builder = BatchBuilder()
    builder.entity(builder.entity(builder.provider("P"), "T1", "Table"), "a.b", "Column")
    catalog.commit(builder)
    load(folder_of(tmp_path, curation=[["path", "description"], ["T1.a.b", "Found"]]))
    assert catalog.show("T1.a.b")["properties"] == {"description": "Found"}


def spellings_of(entity):
    tails = [".".join(entity.parts[start:]) for start in range(len(entity.parts))]
    typed_path = f"{entity.path}[{entity.type}]"
    names = [entity.path, entity.path[1:], f"{entity.path}/", typed_path, *tails]
    return [*names, *map(str.upper, names), *map(str.lower, names)]


@pytest.mark.parametrize("seed", range(4))
def test_whatever_name_a_command_resolves_a_list_resolves_alike(catalog, tmp_path, seed):
    rng = random.Random(seed)
    awkward = ["a", "A", "b", "a.b", "a/b", "x[1]", "urn:x:1", "b:", "Größe", "a\\b"]
    builder = BatchBuilder()
    provider = builder.provider("P")
    for table_name in rng.sample(awkward, 5):
        table = builder.entity(provider, table_name, "Table")
        for column_name in rng.sample(awkward, 3):
            builder.entity(table, column_name, "Column")
    builder.entity(provider, table_name, "Procedure")
    catalog.commit(builder)

    before = CatalogReader.unrestricted()
    entities = before.describe(before.descendants([0]))
    for number, renamed in enumerate(rng.sample(entities[1:], 3)):
        catalog.rename(renamed.path, f"new{number}")
    reader = CatalogReader.unrestricted()
    entities += reader.describe(reader.descendants([0]))
    expected = {}
    for name in {name for entity in entities for name in spellings_of(entity)}:
        with contextlib.suppress(HeadwaterError):
            expected[name] = reader.resolve(name)

    rows = [[name, str(entity)] for name, entity in expected.items()]
    load(folder_of(tmp_path, curation=[["path", "meant"], *rows]))
    ids = list(set(expected.values()))
    found = CatalogReader.unrestricted().properties(ids)
    assert len(ids) > 15
    assert [found[entity].values["meant"] for entity in ids] == [[str(entity)] for entity in ids]
