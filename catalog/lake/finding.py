"""Which entities are lake datasets."""

import numpy as np

from catalog.access.gate import View
from catalog.arrays import Ints, ints
from catalog.entities.describe import describe_one
from catalog.errors import NotFoundError
from catalog.vocabulary import LAKE_DATASET


def lake_datasets(view: View) -> Ints:
    (lake,) = (id_ for id_, name in view.snapshot.type_names.items() if name == LAKE_DATASET)
    return ints(np.flatnonzero(view.visible & (view.state.type == lake)))


def require_lake_dataset(view: View, entity: int) -> None:
    view.require_visible([entity])
    if view.snapshot.type_names[view.state.type[entity]] != LAKE_DATASET:
        path = describe_one(view, entity).path
        raise NotFoundError(f"{path} is no lake dataset, so it has no intake settings.")
