import tomllib
from pathlib import Path

import pytest

from catalog.read.reader import CatalogReader
from lineage.check.results import VERDICTS
from lineage.check.verdicts import check_migration
from lineage.formats.base import SqlOptions
from tests.support.sql import write_files

ESTATES = tomllib.loads(Path(__file__).with_name("verdicts.toml").read_text())


@pytest.mark.parametrize("name", ESTATES)
def test_each_migration_gets_its_verdict_with_a_reason(catalog, tmp_path, name):
    estate = ESTATES[name]
    options = SqlOptions(estate["dialect"])
    for file in estate["files"]:
        (tmp_path / name / file).parent.mkdir(parents=True, exist_ok=True)
    catalog.import_path(write_files(tmp_path / name, **estate["files"]), sql=options)
    reader = CatalogReader.unrestricted()
    wrong = []
    for verdict in VERDICTS:
        for sql in estate.get(verdict, []):
            result = check_migration(reader, [("m.sql", sql)], options)
            reasons = [change.reasons for change in result.changes]
            if result.verdict != verdict or not all(reasons):
                wrong.append(f"{sql}\n  is {result.verdict}, not {verdict}: {reasons}")
    assert not wrong, "\n".join(wrong)
