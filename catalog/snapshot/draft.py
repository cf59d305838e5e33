"""The catalog as it would be after a change that is not written."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from catalog.arrays import Ints
from catalog.models import EntityType, Source
from catalog.snapshot.cache import ArrayCache
from catalog.snapshot.delta import Delta, apply_delta
from catalog.snapshot.loader import Snapshot, T, claim_precedence, type_tables
from catalog.snapshot.state import derive
from catalog.snapshot.tree import Tree


@dataclass(frozen=True)
class Draft:
    base: Snapshot
    delta: Delta
    texts: dict[int, str]
    types: list[EntityType]
    source: Source

    def snapshot(self) -> Snapshot:
        """It has its base's number, and so its base's tags and blocks."""
        role_of_type, type_names = type_tables(self.types)
        ledger = apply_delta(self.base.state.rows, self.delta)
        precedence = claim_precedence(self.source)
        state = derive(ledger, Tree.of(ledger.entities.parent), role_of_type, precedence)
        key = uuid.uuid4().hex
        return _Unsaved(
            self.base.revision,
            key,
            False,
            self.base.day,
            key,
            state,
            type_names,
            self.texts,
            precedence,
        )


@dataclass(frozen=True)
class _Unsaved(Snapshot):
    _texts: dict[int, str]
    _precedence: Ints
    _derived: dict[object, Any] = field(default_factory=dict)

    def texts(self, ids: Ints) -> dict[int, str]:
        return super().texts(ids) | self._texts

    def precedence(self) -> Ints:
        return self._precedence

    def derived(self, cache: ArrayCache[T], build: Callable[[], T]) -> T:
        """Kept here, so that it pushes nothing real out of the cache."""
        if cache not in self._derived:
            self._derived[cache] = build()
        found: T = self._derived[cache]
        return found
