"""Ways to divide entities, which serve both as filters and as counts beside a list."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from catalog.arrays import Ints, Mask, ints
from catalog.read.entities import describe, providers_of
from catalog.read.gate import Gate
from catalog.read.owners import list_ids_by_owner, owner_list_ids
from catalog.read.properties import properties_of
from catalog.snapshot.postings import postings_of
from catalog.types.tree import TypeTree
from catalog.vocabulary import LAYER, Role
from catalog.words import words_in

Labels = dict[str, list[int]]  # each label, and the codes that have it


class Facet(Protocol):
    @property
    def title(self) -> str: ...

    def counts(self, gate: Gate, entities: Ints) -> list[tuple[str, int]]: ...

    def keeps(self, gate: Gate, entities: Ints, values: list[str]) -> Mask: ...


@dataclass(frozen=True)
class CodedFacet:
    """A divider under which each entity has one code."""

    codes: Callable[[Gate, Ints], Ints]  # a small number for each entity
    labels: Callable[[Gate, Ints], Labels]  # for the distinct codes
    known: Callable[[Gate], Ints]  # every code that there is
    title: str = ""  # none: it filters, but pages list no counts

    def counts(self, gate: Gate, entities: Ints) -> list[tuple[str, int]]:
        """Largest first."""
        counts = np.bincount(self.codes(gate, entities))
        labels = self.labels(gate, np.flatnonzero(counts))
        found = [(label, int(counts[codes].sum())) for label, codes in labels.items()]
        return sorted(found, key=lambda share: (-share[1], share[0]))

    def keeps(self, gate: Gate, entities: Ints, values: list[str]) -> Mask:
        codes = self.codes(gate, entities)
        # Against the whole catalog, or type:table would mean Table Function where no table is left.
        labels = self.labels(gate, self.known(gate))
        wanted = [label for value in values for label in _meant_by(value, list(labels))]
        return np.isin(codes, [code for label in wanted for code in labels[label]])


def _meant_by(value: str, labels: list[str]) -> list[str]:
    """The label itself; failing that, all that have its words, so `ana` finds `Ana Silva`."""
    words = set(words_in(value))
    return (
        [label for label in labels if label == value]
        or [label for label in labels if label.casefold() == value.casefold()]
        or [label for label in labels if words and words <= set(words_in(label))]
    )


def _layers(gate: Gate, providers: Ints) -> Labels:
    layers = defaultdict(list)
    for provider, properties in properties_of(gate, providers).items():
        for layer in properties.named(LAYER):
            layers[layer].append(provider)
    return layers


def _providers(gate: Gate) -> Ints:
    return gate.children(0)


def _type_labels(gate: Gate, types: Ints) -> Labels:
    """A type stands for its subtypes too."""
    tree, present = TypeTree(), set(types.tolist())
    names = gate.snapshot.type_names
    return {names[code]: [t for t in tree.descendants([code]) if t in present] for code in present}


def _types_in_use(gate: Gate) -> Ints:
    used = np.flatnonzero(np.bincount(gate.state.type)).tolist()
    return ints(TypeTree().ancestors(used))


FACETS = {
    "type": CodedFacet(
        lambda gate, entities: gate.state.type[entities], _type_labels, _types_in_use, "Type"
    ),
    "provider": CodedFacet(
        providers_of,
        lambda gate, providers: {p.name: [p.id] for p in describe(gate, providers)},
        _providers,
        "Provider",
    ),
    "layer": CodedFacet(providers_of, _layers, _providers, "Layer"),
    "owner": CodedFacet(
        owner_list_ids,
        lambda gate, lists: list_ids_by_owner(lists[lists != 0]),
        lambda gate: postings_of(gate.snapshot).owner_lists,
        "Owner",
    ),
    "role": CodedFacet(
        lambda gate, entities: gate.state.role[entities],
        lambda gate, roles: {Role(code).word: [code] for code in roles.tolist()},
        lambda gate: ints(list(Role)),
    ),
}
