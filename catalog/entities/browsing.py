"""Walking down the tree: providers, and an entity's children in the order people expect."""

from dataclasses import dataclass

import numpy as np

from catalog.access.gate import View
from catalog.arrays import Ints, ints
from catalog.entities.describe import EntityInfo, describe
from catalog.entities.facts import Facts
from catalog.entities.properties import facts_of
from catalog.entities.texts import texts_by_id
from catalog.models import Provider
from catalog.snapshot.state import count_roles
from catalog.vocabulary import LAYER, TECHNOLOGY, Role
from catalog.words import natural_order


def names_of(view: View, entities: Ints) -> list[str]:
    name_ids = view.state.ledger.entities.name[entities]
    return list(map(texts_by_id(name_ids).__getitem__, name_ids.tolist()))


def with_name_containing(view: View, entities: Ints, part: str) -> Ints:
    if not part or not len(entities):
        return entities
    return entities[[part.casefold() in name.casefold() for name in names_of(view, entities)]]


def ordered_children(view: View, entity: int, containing: str = "") -> Ints:
    """A dataset's or process's parts in their own order; a container's by role and name."""
    role, children = view.state.role, with_name_containing(view, view.children(entity), containing)
    if role[entity] in (Role.CONTAINER, Role.TERM):
        names = map(natural_order, names_of(view, children))
        keys = zip(role[children].tolist(), names, children.tolist(), strict=True)
        return ints([child for *_, child in sorted(keys)])
    given = [facts.order for facts in facts_of(view, children).values()]
    return children[np.argsort([np.inf if n is None else n for n in given], kind="stable")]


def _counts_by_role(view: View, providers: Ints) -> list[dict[str, int]]:
    """What lies below each provider, with a script or routine counted once."""
    state = view.state
    if view.restricted:
        counts = count_roles(state.tree, state.role, state.unit, view.visible)
    else:
        counts = state.roles_by_provider
    places = np.searchsorted(state.tree.children.of(ints([0])), providers)
    return [
        dict(zip(Role.words(), row, strict=True))
        for row in counts.reshape(-1, len(Role))[places].tolist()
    ]


@dataclass(frozen=True)
class ProviderInfo:
    entity: EntityInfo
    facts: Facts
    storage_unit: str
    security_path: str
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
    units = {p.pk: p.storage_unit for p in Provider.objects.select_related("storage_unit")}
    return [
        ProviderInfo(
            entity,
            facts[entity.id],
            units[entity.id].name,
            f"{units[entity.id].pk}/{entity.id}",
            counts,
        )
        for entity, counts in zip(describe(view, roots), _counts_by_role(view, roots), strict=True)
    ]
