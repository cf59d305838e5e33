import base64
import datetime as dt
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet
import pytest

from catalog.read.reader import CatalogReader
from lineage.lake.deployment import deployment_of, record_deployment
from lineage.lake.transfer import transfer_query
from tests.support.estate import EDITOR
from tests.support.lake import column, dataset, load
from tests.support.needs import missing, program

pytestmark = pytest.mark.spark
KEY = base64.b64encode(bytes(range(32))).decode()


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    program("Java", "java")
    try:
        from pyspark.sql import SparkSession
    except ImportError:
        missing("PySpark")
    settings = {
        "spark.master": "local[1]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        # The queries are tiny, so Java's optimising compiler would cost more than it saves.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "headwater.encryptionKey": KEY,
    }
    with SparkSession.builder.config(map=settings).getOrCreate() as session:
        yield session


class Lake:
    def __init__(self, catalog, spark):
        self.catalog = catalog
        self.spark = spark
        self.database = f"d{uuid.uuid4().hex}"

    def define(self, *columns, also=(), **settings):
        load(self.catalog, dataset("t", *columns, **settings), *also, DatabaseName=self.database)

    def run(self, statements):
        for statement in statements:
            self.spark.sql(statement)

    def deliver(self, content, name="t.csv", encoding="utf-8"):
        path = self.catalog.folder / name
        if isinstance(content, str):
            path.write_bytes(content.encode(encoding))
        else:
            pyarrow.parquet.write_table(pa.table(content), path)
        self.run(
            transfer_query(CatalogReader.unrestricted(), self.catalog.id("/Lake/t"), str(path))
        )

    def rows(self, columns="*", table="t"):
        query = f"SELECT {columns} FROM {self.database}.{table} ORDER BY 1"
        return [tuple(row) for row in self.spark.sql(query).collect()]


@pytest.fixture
def lake(catalog, spark):
    return Lake(catalog, spark)


def test_a_csv_is_cleaned_checked_and_partitioned(lake):
    yes_no = [
        {"SourceValue": "Y", "HQLExpression": "TRUE"},
        {"SourceValue": 0, "HQLExpression": False},
    ]
    lake.define(
        column("id", "INT", IsNullable=False),
        column("land", IsPartitionColumn=True, NeedTrim=True, MaxLen=2),
        column("name", NeedTrim=True, RemoveQuotes=True, TreatEmptyAsNull=True),
        column(
            "price",
            "DECIMAL(6,2)",
            ReplacedText=",",
            ReplacementText=".",
            ValidationText="price >= 0",
        ),
        column("paid", "BOOLEAN", Formats=yes_no),
        column("day", "DATE", SpecialFormat="DD/MM/YYYY"),
        column("phone", Formats=[{"RegExp": "[^0-9]", "HQLExpression": "''"}]),
        column("twice", "DECIMAL(8,2)", IsCalculated=True, SpecialFormat="price * 2"),
        column("FileDate", "DATE", IsMetadata=True),
        HeaderLines=3,
        FieldDelimiter="\\u003B",
        NullText="\\N",
        RegularExpression=r"t_(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)",
    )
    lines = [
        "\ufeffExport of sales",
        "",
        "id;land;name;price;paid;day;phone",
        "1;\tES ; 'Ana' ;1,50;Y;31/01/2024;+34 (1) 2",
        '2;DE;"Bo;\n""b""";\\N;0;;""',
        "3;DE;   ;2;\\N;29/02/2024;7",
        "x;DE;a;1;Y;01/01/2024;1",
        ";DEU;a;1;Y;01/01/2024;1",
        "6;DE;a;-1;maybe;30/02/2024;1",
        "7;DE;a;free;Y;01/01/2024;1",
        "8;DE;a;1;Y;01/01/2024;1;more",
    ]
    lake.deliver("\r\n".join(lines) + "\r\n", "t_20240301 [o'x] ${y}.csv")
    filed = dt.date(2024, 3, 1)
    assert lake.rows("id, land, name, price, paid, day, phone, twice, FileDate") == [
        (1, "ES", "Ana", Decimal("1.5"), True, dt.date(2024, 1, 31), "3412", 3, filed),
        (2, "DE", 'Bo;\n"b"', None, False, None, None, None, filed),
        (3, "DE", None, 2, None, dt.date(2024, 2, 29), "7", 4, filed),
    ]
    assert lake.rows("row, errors", "t_errors") == [
        (4, "id is no INT"),
        (5, "id is null. land is longer than 2"),
        (6, "price fails its validation. paid is no BOOLEAN. day is no DATE"),
        (7, "price fails its validation"),
        (8, "the row has too many or too few cells"),
    ]
    assert '"price":"free"' in lake.rows("row, cells", "t_errors")[3][1]
    partitions = lake.spark.sql(f"SHOW PARTITIONS {lake.database}.t").collect()
    assert [row[0] for row in partitions] == ["land=DE", "land=ES"]


def test_parquet_merges_on_an_encrypted_key_and_keeps_its_changes(lake):
    lake.define(
        column("mail", SourceName="E mail", IsPrimaryKey=True, IsEncrypted=True, MaxLen=9),
        column("n", "INT"),
        column("kept", NeedTrim=True),
        column("list", "ARRAY<INT>"),
        Format="parquet",
        IsMerged=True,
        GenerateDeltaTable=True,
        IdTableFormat=1,
    )
    first = {"n": [1.0, 2.0, 3.0], "E mail": ["a@x", "b@x", "a@x"], "kept": [" ", "", None]}
    lake.deliver(first | {"list": [[1], [], None]}, "one.parquet")
    second = {"n": [4, 5, 6], "E mail": ["b@x", "c@x", "too@long.example"], "kept": ["k"] * 3}
    lake.deliver(second | {"list": [[2]] * 3}, "two.parquet")
    plain = f"CAST(aes_decrypt(mail, unbase64('{KEY}')) AS STRING)"
    assert lake.rows(f"n, {plain}, kept, list") == [
        (1, "a@x", "", [1]),
        (4, "b@x", "k", [2]),
        (5, "c@x", "k", [2]),
    ]
    changes = [(1, "one.parquet"), (2, "one.parquet"), (4, "two.parquet"), (5, "two.parquet")]
    assert lake.rows("n, _asset", "t_changes") == changes
    errors = lake.rows(table="t_errors")
    assert [row[3] for row in errors] == ["an earlier row has this key", "mail is longer than 9"]
    assert "long.example" not in str(errors)


def test_a_merge_moves_a_row_between_partitions_and_keeps_the_others_whole(lake):
    columns = [column("land", IsPartitionColumn=True), column("id", "INT", IsPrimaryKey=True)]
    lake.define(*columns, column("n", "INT"), column("note"), IsMerged=True)
    lake.deliver("ES,1,10,a\nDE,2,20,b\n")
    lake.define(*columns, column("n", "INT"), IsMerged=True)
    lake.run(["SET spark.sql.sources.partitionOverwriteMode = DYNAMIC"])
    lake.deliver("FR,1,11\nDE,2,bad\nDE,3,30\n")
    assert lake.rows("id, land, n, note") == [
        (1, "FR", 11, None),
        (2, "DE", 20, "b"),
        (3, "DE", 30, None),
    ]


def test_names_and_values_stay_text(lake):
    odd = "a`; DROP TABLE t --'\\ é"
    value = "'\\${x};"
    rules = [{"SourceValue": value, "HQLExpression": "'found' -- a note"}]
    lake.define(
        column(odd, Formats=rules, IsPrimaryKey=True),
        column("select", ReplacedText=" ", ReplacementText="\\'"),
        FieldDelimiter="\t",
        RowDelimiter="|",
        Encoding="windows-1252",
        HeaderLines=1,
        IsMerged=True,
    )
    lake.deliver(f"x\ty|{value}\ta b|€\té|", encoding="cp1252")
    assert lake.rows() == [("found", "a\\'b"), ("€", "é")]
    assert lake.spark.table(f"{lake.database}.t").columns == [odd, "select"]


def test_deploying_adds_columns_makes_views_and_recreates_once(lake, catalog):
    view = dataset("v", ViewDefinition="CREATE VIEW v AS SELECT upper(a) AS a FROM t;")
    lake.define(column("a"), also=[view])
    lake.deliver("one\n")
    table = catalog.id("/Lake/t")
    record_deployment(CatalogReader.unrestricted(), table, EDITOR)
    lake.define(column("a"), column("b", "INT"), also=[view])
    lake.run(deployment_of(CatalogReader.unrestricted(), table).statements)
    lake.run(deployment_of(CatalogReader.unrestricted(), catalog.id("/Lake/v")).statements)
    lake.deliver("two,2\n")
    assert (lake.rows(), lake.rows(table="v")) == (
        [("one", None), ("two", 2)],
        [("ONE",), ("TWO",)],
    )

    lake.define(column("a", "INT"), also=[view], ReCreateTableOnDeployment=True)
    lake.run(deployment_of(CatalogReader.unrestricted(), table).statements)
    record_deployment(CatalogReader.unrestricted(), table, EDITOR)
    lake.deliver("3\n")
    lake.run(deployment_of(CatalogReader.unrestricted(), table).statements)
    assert lake.rows() == [(3,)]


def test_a_merge_by_consolidation_mode_takes_no_key_that_failed_its_cast(lake):
    additional = {"consolidationMode": "Merge", "readerOptions": {"sep": ";", "header": True}}
    key = column("id", "INT", IsPrimaryKey=True, ValidationText="v <> ''")
    lake.define(key, column("v"), AdditionalProperties=additional)
    lake.deliver("id;v\n1;old\n2;old\nx;bad\n")
    lake.deliver("id;v\n2;new\n3;new\n")
    assert lake.rows() == [(1, "old"), (2, "new"), (3, "new")]
    assert lake.rows("errors", "t_errors") == [("id is null",)]
