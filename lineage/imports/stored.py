"""The read-only look at the catalog that readers get."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from catalog.access.gate import View, full_view
from catalog.arrays import Ints, Mask, ints, mask_of
from catalog.batch.properties import Properties
from catalog.entities.browsing import ordered_children
from catalog.entities.properties import facts_of
from catalog.entities.texts import texts_like
from catalog.history.redirects import Redirects
from catalog.lake.finding import lake_datasets
from catalog.models import Source, Text
from catalog.search.postings import postings_of
from catalog.vocabulary import Role, Strength
from lineage.formats.places import Places, StoredEntity


class StoredInView:
    """`without` names a source that is being replaced: what it alone claims does not count."""

    def __init__(self, view: Callable[[], View] = full_view, without: str | None = None) -> None:
        self._load, self._without = view, without

    def entity(self, entity: int) -> StoredEntity:
        return self._described(ints([entity]))[0]

    def children(self, entity: int) -> Iterable[StoredEntity]:
        children = self._view.state.tree.children.of(ints([entity] if self._has(entity) else []))
        return self._described(children[self._known[children]])

    def former_children(self, entity: int) -> Iterable[tuple[str, int]]:
        pairs = self._former.get(entity, [])
        names = self._view.snapshot.texts(ints([name for name, _ in pairs])) if pairs else {}
        return [(names[name], survivor) for name, survivor in pairs]

    def emptied_child(self, entity: int, name: str) -> int:
        return self._emptied.get((entity, name), 0)

    def order(self, entity: int) -> list[int]:
        return ordered_children(self._view, entity).tolist() if self._has(entity) else []

    def named(self, name: str) -> Iterable[int]:
        by_name, alike = (
            postings_of(self._view.snapshot).entities_by_name,
            texts_like(Text.Kind.NAME, [name]),
        )
        texts = ints([id_ for text, id_ in alike.items() if text.casefold() == name.casefold()])
        found = by_name.of(texts[texts < len(by_name.offsets) - 1])
        found = self._redirects.follow(found)
        return list(np.unique(found[self._known[found]]).tolist())

    def lake_settings(self) -> dict[int, Properties]:
        datasets = lake_datasets(self._view)
        facts = facts_of(self._view, datasets[self._declared[datasets]])
        return {entity: found.values for entity, found in facts.items()}

    def _has(self, entity: int) -> bool:
        return entity < len(self._known)

    @cached_property
    def _view(self) -> View:
        return self._load()

    @cached_property
    def _redirects(self) -> Redirects:
        return Redirects.standing(self._view.snapshot.revision)

    @cached_property
    def _former(self) -> dict[int, list[tuple[int, int]]]:
        old = self._view.state.ledger.entities[self._redirects.rows.old]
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
        above = self._view.state.tree.with_above(ints(list(filter(None, self._former))))
        rows = self._view.state.ledger.entities[above[(above != 0) & ~self._known[above]]]
        names = self._view.snapshot.texts(rows.name)
        columns = (rows.id.tolist(), rows.parent.tolist(), rows.name.tolist())
        return {
            (parent, names[name]): entity for entity, parent, name in zip(*columns, strict=True)
        }

    @cached_property
    def _known(self) -> Mask:
        return (
            self._view.named & self._claimed(Strength.MENTIONS)
            if self._without
            else self._view.named
        )

    @cached_property
    def _declared(self) -> Mask:
        return self._claimed(Strength.DECLARES)

    def _claimed(self, strength: Strength) -> Mask:
        claims = self._view.state.ledger.claims
        left_out = (
            Source.objects.filter(name=self._without or "").values_list("id", flat=True).first()
        )
        counting = (claims.strength >= strength) & (claims.source != (left_out or 0))
        return mask_of(claims.entity[counting], len(self._view.named))

    def _described(self, entities: Ints) -> list[StoredEntity]:
        if not len(entities):
            return []
        state, snapshot = self._view.state, self._view.snapshot
        rows = state.ledger.entities[entities]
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


def places_in(view: View) -> Places:
    return Places(StoredInView(lambda: view))
