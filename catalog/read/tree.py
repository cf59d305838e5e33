"""Lists providers, and an entity's children in the order that people expect."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints, ints
from catalog.entity import EntityInfo
from catalog.models import Provider
from catalog.properties import PropertySet
from catalog.read.entities import describe, names_of
from catalog.read.gate import Gate
from catalog.read.properties import distinct_properties, properties_of
from catalog.snapshot.state import count_roles
from catalog.vocabulary import LAYER, TECHNOLOGY, Role
from catalog.words import natural_order


def with_name_containing(gate: Gate, entities: Ints, part: str) -> Ints:
    if not part or not len(entities):
        return entities
    return entities[[part.casefold() in name.casefold() for name in names_of(gate, entities)]]


def ordered_children(gate: Gate, entity: int, containing: str = "") -> Ints:
    role = gate.state.role
    children = with_name_containing(gate, gate.children(entity), containing)
    if role[entity] in (Role.CONTAINER, Role.TERM):
        names = map(natural_order, names_of(gate, children))
        keys = zip(role[children].tolist(), names, children.tolist(), strict=True)
        return ints([child for *_, child in sorted(keys)])
    found = distinct_properties(gate, children)
    orders = np.array([np.inf if each.order is None else each.order for each in found.sets])
    return children[np.argsort(orders[found.of_entity], kind="stable")]


@dataclass(frozen=True)
class ProviderInfo:
    entity: EntityInfo
    properties: PropertySet
    storage_unit: str
    security_path: str
    counts: dict[str, int]  # of what lies below it, by role

    @property
    def technology(self) -> str:
        return ", ".join(self.properties.named(TECHNOLOGY))

    @property
    def layer(self) -> str:
        return ", ".join(self.properties.named(LAYER))


def providers(gate: Gate) -> list[ProviderInfo]:
    roots = ordered_children(gate, 0)
    properties = properties_of(gate, roots)
    storage_units = {
        provider.pk: provider.storage_unit
        for provider in Provider.objects.select_related("storage_unit")
    }
    return [
        ProviderInfo(
            entity=entity,
            properties=properties[entity.id],
            storage_unit=storage_units[entity.id].name,
            security_path=f"{storage_units[entity.id].pk}/{entity.id}",
            counts=counts,
        )
        for entity, counts in zip(describe(gate, roots), _counts_by_role(gate, roots), strict=True)
    ]


def _counts_by_role(gate: Gate, providers: Ints) -> list[dict[str, int]]:
    """Count what lies below each provider. A script or routine counts once."""
    state = gate.state
    if gate.restricted:
        counts = count_roles(state.tree, state.role, state.rolls_up_to, gate.visible)
    else:
        counts = state.roles_by_provider
    positions = np.searchsorted(state.tree.children.of(ints([0])), providers)
    return [
        dict(zip(Role.words(), row, strict=True))
        for row in counts.reshape(-1, len(Role))[positions].tolist()
    ]
