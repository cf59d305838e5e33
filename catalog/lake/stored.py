"""Lake settings as the catalog holds them."""

from contextlib import suppress

import numpy as np

from catalog.access.gate import View, whole_view
from catalog.arrays import ints
from catalog.entities.describe import describe, describe_one
from catalog.entities.properties import facts_of
from catalog.errors import HeadwaterError
from catalog.lake.finding import lake_datasets, require_lake_dataset
from catalog.lake.settings import (
    Column,
    ColumnSettings,
    Dataset,
    DatasetSettings,
    ProviderSettings,
    in_order,
)
from catalog.vocabulary import Role


def all_settings(view: View) -> dict[int, DatasetSettings]:
    """But for those that another format has given values that do not fit."""
    found = {}
    for entity, facts in facts_of(view, lake_datasets(view)).items():
        with suppress(HeadwaterError):
            found[entity] = DatasetSettings.of(facts.values)
    return found


def settings_in(view: View, entity: int) -> DatasetSettings:
    return DatasetSettings.of(facts_of(view, ints([entity]))[entity].values)


def dataset_in(view: View, entity: int) -> Dataset:
    require_lake_dataset(view, entity)
    info, children = describe_one(view, entity), np.sort(view.children(entity))
    fields = describe(view, children[view.state.role[children] == Role.FIELD])
    provider = info.ancestors[0]
    facts = facts_of(view, ints([entity, *(field.id for field in fields)]))
    columns = [Column(f.name, ColumnSettings.of(facts[f.id].values)) for f in fields]
    # Whoever may see a dataset may know which database holds its table.
    (of_provider,) = facts_of(whole_view(view.snapshot), ints([provider.id])).values()
    return Dataset(
        provider.name,
        ProviderSettings.of(of_provider.values),
        info.name,
        DatasetSettings.of(facts[entity].values),
        in_order(columns),
    )
