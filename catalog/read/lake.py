"""Which entities are lake datasets."""

from contextlib import suppress

import numpy as np

from catalog.arrays import Ints, ints
from catalog.errors import HeadwaterError, NotFoundError
from catalog.lake.settings import (
    Column,
    ColumnSettings,
    Dataset,
    DatasetSettings,
    ProviderSettings,
    in_order,
)
from catalog.read.reader import CatalogReader
from catalog.vocabulary import LAKE_DATASET, Role


def lake_datasets(reader: CatalogReader) -> Ints:
    (lake,) = (id_ for id_, name in reader.snapshot.type_names.items() if name == LAKE_DATASET)
    return ints(np.flatnonzero(reader.visible & (reader.state.type == lake)))


def require_lake_dataset(reader: CatalogReader, entity: int) -> None:
    reader.require_visible([entity])
    if reader.snapshot.type_names[reader.state.type[entity]] != LAKE_DATASET:
        path = reader.describe_one(entity).path
        raise NotFoundError(f"{path} is no lake dataset, so it has no intake settings.")


def all_settings(reader: CatalogReader) -> dict[int, DatasetSettings]:
    """But for those that another format has given values that do not fit."""
    found = {}
    for entity, facts in reader.properties(lake_datasets(reader)).items():
        with suppress(HeadwaterError):
            found[entity] = DatasetSettings.of(facts.values)
    return found


def settings_in(reader: CatalogReader, entity: int) -> DatasetSettings:
    return DatasetSettings.of(reader.properties(ints([entity]))[entity].values)


def dataset_in(reader: CatalogReader, entity: int) -> Dataset:
    require_lake_dataset(reader, entity)
    info, children = reader.describe_one(entity), np.sort(reader.children(entity))
    fields = reader.describe(children[reader.state.role[children] == Role.FIELD])
    provider = info.ancestors[0]
    facts = reader.properties(ints([entity, *(field.id for field in fields)]))
    columns = [Column(f.name, ColumnSettings.of(facts[f.id].values)) for f in fields]
    # Whoever may see a dataset may know which database holds its table.
    (of_provider,) = (
        CatalogReader.unrestricted(reader.snapshot).properties(ints([provider.id])).values()
    )
    return Dataset(
        provider.name,
        ProviderSettings.of(of_provider.values),
        info.name,
        DatasetSettings.of(facts[entity].values),
        in_order(columns),
    )
