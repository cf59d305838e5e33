"""The transfer query: the Spark SQL that loads one delivered file. docs/lake.md has its rules."""

from datetime import date

from django.utils import timezone

from catalog.errors import HeadwaterError, quoted
from catalog.lake.patterns import date_in
from catalog.lake.rules import faults_of, provider_faults
from catalog.lake.settings import Dataset
from catalog.models import Asset
from catalog.read.lake import dataset_in
from catalog.read.reader import CatalogReader
from catalog.snapshot.redirects import with_former_ids
from lineage.lake.assets import base_name
from lineage.lake.literals import lines, literal, name
from lineage.lake.raw_file import ROW, raw_file
from lineage.lake.row_query import CELLS, FAULTS, Delivery, decrypted, staged_rows
from lineage.lake.tables import CHANGES, ERRORS, ORIGIN, create_tables, table_name

# As in Hive, a user's expression that fails on one row gives null, and does not end the load.
_SETTINGS = [
    "SET spark.sql.ansi.enabled = false",
    "SET spark.sql.legacy.timeParserPolicy = CORRECTED",
]


def sound_dataset(reader: CatalogReader, entity: int) -> Dataset:
    """Edits and imports may each be sound, and contradict each other."""
    dataset = dataset_in(reader, entity)
    faults = provider_faults(dataset.provider) + faults_of(dataset)
    if not (dataset.settings.view_definition or dataset.file_columns):
        faults.append("It has no column that comes from the file.")
    if faults:
        raise HeadwaterError(" ".join(faults))
    return dataset


def transfer_query(
    reader: CatalogReader, entity: int, path: str, day: date | None = None
) -> list[str]:
    dataset = sound_dataset(reader, entity)
    if dataset.settings.view_definition:
        return create_tables(dataset)
    if not path.strip() or not path.isprintable():
        raise HeadwaterError("Name the file to load, by a path that Spark can open.")
    file_name = base_name(path)
    registered = Asset.objects.filter(entity__in=with_former_ids(entity), name=file_name)
    asset = (registered.filter(date=day) if day else registered).order_by("date").last()
    if asset and asset.is_encrypted:
        raise HeadwaterError(f"{quoted(file_name)} is encrypted as a whole. Spark cannot read it.")
    day = day or (asset and asset.date) or date_in(dataset.settings.regular_expression, file_name)
    delivery = Delivery(file_name, day or timezone.now().date(), asset.pk if asset else None)
    return _load(dataset, path, delivery)


def _load(dataset: Dataset, path: str, delivery: Delivery) -> list[str]:
    file, staging_database = raw_file(dataset, path), f"staging_{dataset.database}"
    staging, origin = (
        name(staging_database, dataset.table),
        [literal(delivery.name), "current_timestamp()"],
    )
    columns = [name(column.name) for column in dataset.columns]
    accepted = f"FROM {staging} AS new{_without_known_keys(dataset)}\nWHERE {FAULTS} = ''"
    statements = [
        *_SETTINGS,
        *create_tables(dataset),
        f"CREATE DATABASE IF NOT EXISTS {name(staging_database)}",
        *file.statements,
        f"DROP TABLE IF EXISTS {staging}",
        f"CREATE TABLE {staging} USING PARQUET AS\n{staged_rows(dataset, file.query, delivery)}",
        f"INSERT INTO {table_name(dataset, ERRORS)}\n"
        f"SELECT {', '.join([*origin, ROW, FAULTS, CELLS])} FROM {staging} WHERE {FAULTS} <> ''",
    ]
    if dataset.settings.generate_delta_table:  # first, while its rows are still new
        statements.append(
            f"INSERT INTO {table_name(dataset, CHANGES)} ({', '.join([*columns, *ORIGIN])})\n"
            f"SELECT{lines([*columns, *origin])}{accepted}"
        )
    return [
        *statements,
        f"INSERT INTO {table_name(dataset)} ({', '.join(columns)})\n"
        f"SELECT{lines(columns)}{accepted}",
        f"DROP TABLE {staging}",
    ]


def _without_known_keys(dataset: Dataset) -> str:
    if not dataset.settings.is_merged:
        return ""
    same = " AND ".join(
        " = ".join(decrypted(dataset, key, f"{side}.{name(key.name)}") for side in ("new", "old"))
        for key in dataset.keys
    )
    return f"\nLEFT ANTI JOIN {table_name(dataset)} AS old ON {same}"
