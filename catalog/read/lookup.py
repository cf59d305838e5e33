"""The read-only look at the catalog that readers get."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from catalog.arrays import Ints, Mask, ints, mask_of
from catalog.batch.properties import Properties
from catalog.database.texts import texts_like
from catalog.entity import StoredEntity
from catalog.models import Source, Text
from catalog.read.lake import lake_datasets
from catalog.read.reader import CatalogReader
from catalog.snapshot.postings import postings_of
from catalog.snapshot.redirects import Redirects
from catalog.vocabulary import Role, Strength


class SnapshotLookup:
    """`without` names a source that is being replaced: what it alone claims does not count."""

    def __init__(
        self,
        reader: Callable[[], CatalogReader] = CatalogReader.unrestricted,
        without: str | None = None,
    ) -> None:
        self._load, self._without = reader, without

    def entity(self, entity: int) -> StoredEntity:
        return self._described(ints([entity]))[0]

    def children(self, entity: int) -> Iterable[StoredEntity]:
        children = self._reader.state.tree.children.of(ints([entity] if self._has(entity) else []))
        return self._described(children[self._known[children]])

    def former_children(self, entity: int) -> Iterable[tuple[str, int]]:
        pairs = self._former.get(entity, [])
        names = self._reader.snapshot.texts(ints([name for name, _ in pairs])) if pairs else {}
        return [(names[name], survivor) for name, survivor in pairs]

    def emptied_child(self, entity: int, name: str) -> int:
        return self._emptied.get((entity, name), 0)

    def order(self, entity: int) -> list[int]:
        return self._reader.ordered_children(entity).tolist() if self._has(entity) else []

    def named(self, name: str) -> Iterable[int]:
        by_name, alike = (
            postings_of(self._reader.snapshot).entities_by_name,
            texts_like(Text.Kind.NAME, [name]),
        )
        texts = ints([id_ for text, id_ in alike.items() if text.casefold() == name.casefold()])
        found = by_name.of(texts[texts < len(by_name.offsets) - 1])
        found = self._redirects.follow(found)
        return list(np.unique(found[self._known[found]]).tolist())

    def lake_settings(self) -> dict[int, Properties]:
        datasets = lake_datasets(self._reader)
        facts = self._reader.properties(datasets[self._declared[datasets]])
        return {entity: found.values for entity, found in facts.items()}

    def _has(self, entity: int) -> bool:
        return entity < len(self._known)

    @cached_property
    def _reader(self) -> CatalogReader:
        return self._load()

    @cached_property
    def _redirects(self) -> Redirects:
        return Redirects.load(self._reader.revision)

    @cached_property
    def _former(self) -> dict[int, list[tuple[int, int]]]:
        old = self._reader.state.rows.entities[self._redirects.rows.old]
        former = defaultdict(list)
        for parent, name, new in zip(
            old.parent.tolist(),
            old.name.tolist(),
            self._redirects.follow(old.id).tolist(),
            strict=True,
        ):
            if self._known[new]:
                former[parent].append((name, new))
        return former

    @cached_property
    def _emptied(self) -> dict[tuple[int, str], int]:
        above = self._reader.state.tree.ancestors(ints(list(filter(None, self._former))))
        rows = self._reader.state.rows.entities[above[(above != 0) & ~self._known[above]]]
        names = self._reader.snapshot.texts(rows.name)
        columns = (rows.id.tolist(), rows.parent.tolist(), rows.name.tolist())
        return {
            (parent, names[name]): entity for entity, parent, name in zip(*columns, strict=True)
        }

    @cached_property
    def _known(self) -> Mask:
        return (
            self._reader.named & self._claimed(Strength.MENTIONS)
            if self._without
            else self._reader.named
        )

    @cached_property
    def _declared(self) -> Mask:
        return self._claimed(Strength.DECLARES)

    def _claimed(self, strength: Strength) -> Mask:
        claims = self._reader.state.rows.claims
        left_out = (
            Source.objects.filter(name=self._without or "").values_list("id", flat=True).first()
        )
        counting = (claims.strength >= strength) & (claims.source != (left_out or 0))
        return mask_of(claims.entity[counting], len(self._reader.named))

    def _described(self, entities: Ints) -> list[StoredEntity]:
        if not len(entities):
            return []
        state, snapshot = self._reader.state, self._reader.snapshot
        rows = state.rows.entities[entities]
        names = snapshot.texts(rows.name)
        columns = (
            entities,
            rows.parent,
            rows.name,
            state.type[entities],
            state.role[entities],
            self._declared[entities],
        )
        return [
            StoredEntity(
                entity, parent, names[name], snapshot.type_names[type_id], Role(role), declared
            )
            for entity, parent, name, type_id, role, declared in zip(
                *(c.tolist() for c in columns), strict=True
            )
        ]
