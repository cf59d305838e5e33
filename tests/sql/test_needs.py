from catalog.read.reader import CatalogReader
from lineage.needs.failures import describe_failures, will_fail
from tests.support.sql import write_files


def failing(name):
    reader = CatalogReader.unrestricted()
    failures = will_fail(reader, [reader.resolve(name)])
    return {each.entity.name: each.why for each in describe_failures(reader, failures.rows)}


def test_a_scans_readers_and_writers_will_fail(catalog):
    catalog.load("a.x > job1.p > b.x > job2.p > c.x", "b.y > d.y")
    assert failing("b.x") == {"job1": "writes b.x", "job2": "reads b.x"}
    assert set(failing("b")) == {"job1", "job2", "d"}


def test_the_caller_of_a_function_that_postgresql_inlines_fails_with_it(catalog, tmp_path):
    estate = """CREATE TABLE guest (mail text, town text);
        CREATE FUNCTION first_mail() RETURNS text LANGUAGE sql AS 'SELECT min(mail) FROM guest';
        CREATE FUNCTION first_town() RETURNS text LANGUAGE plpgsql AS $$
          BEGIN RETURN (SELECT min(town) FROM guest); END $$;
        CREATE FUNCTION greet() RETURNS text LANGUAGE plpgsql AS $$
          BEGIN RETURN first_mail() || first_town(); END $$"""
    catalog.import_path(write_files(tmp_path / "inn", all=estate))
    assert failing("guest.mail") == {
        "first_mail": "reads guest.mail",
        "greet": "calls first_mail, which fails",
    }
    assert set(failing("guest.town")) == {"first_town"}
