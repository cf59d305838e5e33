"""The catalog as it would be after a change that is not written, for previews."""

import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from catalog.arrays import Ints, ints
from catalog.models import EntityType, Source
from catalog.snapshot.cache import ArrayCache
from catalog.snapshot.delta import Delta
from catalog.snapshot.loader import Snapshot, UnwrittenTags, type_tables
from catalog.snapshot.precedence import claim_precedence
from catalog.snapshot.state import state_after

T = TypeVar("T")


@dataclass(frozen=True)
class Draft:
    """What a dry run would have written on top of `base`."""

    base: Snapshot
    delta: Delta
    texts: dict[int, str]  # the new names and property sets, by id
    types: list[EntityType]  # the new types
    source: Source  # which may be new too
    moves: dict[int, int]  # where the tags and blocks on parts of scripts would go
    tags: UnwrittenTags = field(default_factory=UnwrittenTags)

    def snapshot(self) -> Snapshot:
        """The catalog after the change. It has its base's number, and so its stored tags."""
        role_of_type, type_names = type_tables(self.types)
        precedence = claim_precedence(self.source)
        key = uuid.uuid4().hex
        return _DraftSnapshot(
            revision=self.base.revision,
            revision_key=key,
            is_latest=False,
            day=self.base.day,
            key=key,
            saved_key=key,
            state=state_after(self.base.state.rows, self.delta, role_of_type, precedence),
            type_names=type_names,
            _texts=self.texts,
            _precedence=precedence,
            _moves=self.moves,
            _tags=self.tags,
        )


@dataclass(frozen=True)
class _DraftSnapshot(Snapshot):
    _texts: dict[int, str]
    _precedence: Ints
    _moves: dict[int, int]
    _tags: UnwrittenTags
    _derived: dict[object, Any] = field(default_factory=dict)

    is_draft = True

    def texts(self, ids: Ints) -> dict[int, str]:
        return super().texts(ids) | self._texts

    def names_like(self, names: Iterable[str]) -> dict[int, str]:
        return super().names_like(names) | self._new_texts_among(self.state.rows.entities.name)

    def names_containing(self, piece: str) -> dict[int, str]:
        new = self._new_texts_among(self.state.rows.entities.name)
        return super().names_containing(piece) | new

    def properties_with(self, names: Iterable[str]) -> dict[int, str]:
        keys = [f'"{name}":[' for name in names]
        new = self._new_texts_among(self.state.rows.claims.properties)
        having = {
            text_id: text
            for text_id, text in new.items()
            if any(key in text.lower() for key in keys)
        }
        return super().properties_with(names) | having

    def _new_texts_among(self, ids: Ints) -> dict[int, str]:
        new_ids = np.intersect1d(ints(list(self._texts)), ids)
        return {text_id: self._texts[text_id] for text_id in new_ids.tolist()}

    def moved(self, entities: Ints) -> Ints:
        return ints([self._moves.get(entity, entity) for entity in entities.tolist()])

    def unwritten_tags(self) -> UnwrittenTags:
        return self._tags

    def precedence(self) -> Ints:
        return self._precedence

    def derived(self, cache: ArrayCache[T], build: Callable[[Snapshot], T], version: str = "") -> T:
        """Keep the value with the draft, so that it pushes nothing real out of the cache."""
        if cache not in self._derived:
            self._derived[cache] = build(self)
        value: T = self._derived[cache]
        return value
