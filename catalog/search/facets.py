"""Ways to divide entities, which serve both as filters and as counts beside a list."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from catalog.access.gate import View
from catalog.arrays import Ints, Mask, ints
from catalog.entities.describe import describe, providers_of
from catalog.entities.properties import facts_of
from catalog.search.owners import lists_by_owner, owner_lists
from catalog.search.postings import postings_of
from catalog.types.tree import TypeTree
from catalog.vocabulary import LAYER, Role
from catalog.words import words_in

Labels = dict[str, list[int]]  # each label, and the codes that have it


class Divider(Protocol):
    @property
    def title(self) -> str: ...

    def counts(self, view: View, entities: Ints) -> list[tuple[str, int]]: ...

    def keeps(self, view: View, entities: Ints, values: list[str]) -> Mask: ...


@dataclass(frozen=True)
class Facet:
    """A divider under which each entity has one code."""

    codes: Callable[[View, Ints], Ints]  # a small number for each entity
    labels: Callable[[View, Ints], Labels]  # for the distinct codes
    known: Callable[[View], Ints]  # every code that there is
    title: str = ""  # none: it filters, but pages list no counts

    def counts(self, view: View, entities: Ints) -> list[tuple[str, int]]:
        """Largest first."""
        counts = np.bincount(self.codes(view, entities))
        labels = self.labels(view, np.flatnonzero(counts))
        found = [(label, int(counts[codes].sum())) for label, codes in labels.items()]
        return sorted(found, key=lambda share: (-share[1], share[0]))

    def keeps(self, view: View, entities: Ints, values: list[str]) -> Mask:
        codes = self.codes(view, entities)
        # Against the whole catalog, or type:table would mean Table Function where no table is left.
        labels = self.labels(view, self.known(view))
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


def _layers(view: View, providers: Ints) -> Labels:
    layers = defaultdict(list)
    for provider, facts in facts_of(view, providers).items():
        for layer in facts.named(LAYER):
            layers[layer].append(provider)
    return layers


def _providers(view: View) -> Ints:
    return view.children(0)


def _type_labels(view: View, types: Ints) -> Labels:
    """A type stands for its subtypes too."""
    tree, present = TypeTree(), set(types.tolist())
    names = view.snapshot.type_names
    return {names[code]: [t for t in tree.with_below([code]) if t in present] for code in present}


def _types_in_use(view: View) -> Ints:
    used = np.flatnonzero(np.bincount(view.state.type)).tolist()
    return ints(TypeTree().with_above(used))


FACETS = {
    "type": Facet(
        lambda view, entities: view.state.type[entities], _type_labels, _types_in_use, "Type"
    ),
    "provider": Facet(
        providers_of,
        lambda view, providers: {p.name: [p.id] for p in describe(view, providers)},
        _providers,
        "Provider",
    ),
    "layer": Facet(providers_of, _layers, _providers, "Layer"),
    "owner": Facet(
        owner_lists,
        lambda view, lists: lists_by_owner(lists[lists != 0]),
        lambda view: postings_of(view.snapshot).owner_lists,
        "Owner",
    ),
    "role": Facet(
        lambda view, entities: view.state.role[entities],
        lambda view, roles: {Role(code).word: [code] for code in roles.tolist()},
        lambda view: ints(list(Role)),
    ),
}
