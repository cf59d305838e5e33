"""What a health check returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints
from catalog.entity import EntityInfo
from catalog.lazy_list import LazyList
from catalog.read.reader import CatalogReader


@dataclass(frozen=True)
class Finding:
    entity: EntityInfo | None  # none if it is about a source, an import or an event
    message: str

    @property
    def path(self) -> str:
        return self.entity.path if self.entity else ""


@dataclass(frozen=True)
class Findings:
    rows: Sequence[Finding]
    hidden: int = 0  # how many more concern what the user may not see


def findings_about(
    reader: CatalogReader,
    entities: Ints,
    message: Callable[[int, EntityInfo], str],
    *,
    others: Ints | None = None,
    or_vanished: bool = False,
) -> Findings:
    """Make a finding about each entity. There may be a million, so they are worded only if shown.

    `others` gives each finding a second entity, such as the far end of an edge. A finding is
    hidden unless the user sees both. `message` takes the finding's position in `entities`, and
    its second entity, or its own if it has none.
    """
    if or_vanished:
        reader = reader.with_vanished()
    named = entities if others is None else others
    is_shown = reader.visible[entities] & reader.visible[named]
    is_hidden = ~is_shown
    if not or_vanished:
        is_hidden &= reader.state.alive[entities] & reader.state.alive[named]
    shown = np.flatnonzero(is_shown)

    def fetch(page: slice) -> list[Finding]:
        positions = shown[page]
        known = reader.describe_by_id(np.union1d(entities[positions], named[positions]))
        return [
            Finding(known[entities[position]], message(position, known[named[position]]))
            for position in positions.tolist()
        ]

    return Findings(LazyList(len(shown), fetch), hidden=int(is_hidden.sum()))
