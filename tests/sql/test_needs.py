from catalog.read.reader import CatalogReader
from lineage.needs.failures import describe_failures, will_fail


def failing(name):
    reader = CatalogReader.unrestricted()
    failures = will_fail(reader, [reader.resolve(name)])
    return {each.entity.name: each.why for each in describe_failures(reader, failures.rows)}


def test_a_scans_readers_and_writers_will_fail(catalog):
    catalog.load("a.x > job1.p > b.x > job2.p > c.x", "b.y > d.y")
    assert failing("b.x") == {"job1": "writes b.x", "job2": "reads b.x"}
    assert set(failing("b")) == {"job1", "job2", "d"}
