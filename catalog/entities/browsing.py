"""Walking down the tree: providers, and an entity's children in the order people expect."""

from dataclasses import dataclass

import numpy as np

from catalog.access.gate import View
from catalog.arrays import Ints, ints
from catalog.entities.describe import EntityInfo, describe
from catalog.entities.properties import Facts, facts_of
from catalog.entities.texts import texts_by_id
from catalog.models import Provider
from catalog.vocabulary import LAYER, TECHNOLOGY, Role
from catalog.words import natural_order


def ordered_children(view: View, entity: int, containing: str = "") -> Ints:
    """A dataset's or process's parts in their own order; a container's by role and name."""
    state, children = view.state, view.children(entity)
    by_name = state.role[entity] in (Role.CONTAINER, Role.TERM)
    if containing or by_name:
        name_ids = state.ledger.entities.name[children]
        texts = texts_by_id(name_ids)
        names = dict(zip(children.tolist(), map(texts.__getitem__, name_ids.tolist()), strict=True))
        children = ints(
            [c for c, name in names.items() if containing.casefold() in name.casefold()]
        )
    if by_name:
        return ints(sorted(children, key=lambda c: (state.role[c], natural_order(names[c]))))
    given = [facts.order for facts in facts_of(view, children).values()]
    return children[np.argsort([np.inf if n is None else n for n in given], kind="stable")]


def count_by_role(view: View, entity: int) -> dict[str, int]:
    """What lies below an entity, with a script or routine counted once."""
    inside = view.with_below(ints([entity]))
    role = view.state.role[inside]
    counted = (inside != entity) & ((role != Role.PROCESS) | (view.state.unit[inside] == inside))
    counts = np.bincount(role[counted], minlength=len(Role))
    return {role.word: int(counts[role]) for role in Role}


@dataclass(frozen=True)
class ProviderInfo:
    entity: EntityInfo
    facts: Facts
    storage_unit: str
    counts: dict[str, int]

    @property
    def technology(self) -> str:
        return ", ".join(self.facts.named(TECHNOLOGY))

    @property
    def layer(self) -> str:
        return ", ".join(self.facts.named(LAYER))


def providers(view: View) -> list[ProviderInfo]:
    roots = ordered_children(view, 0)
    facts = facts_of(view, roots)
    units = dict(Provider.objects.values_list("pk", "storage_unit__name"))
    return [
        ProviderInfo(
            entity,
            facts[entity.id],
            units[entity.id] if view.visible[entity.id] else "",
            count_by_role(view, entity.id),
        )
        for entity in describe(view, roots)
    ]
