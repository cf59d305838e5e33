"""The one permission gate. Every read takes a View, and sees only what it lets through."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Q

from catalog.access.models import Grant, User
from catalog.arrays import Ints, Mask, ints, mask_of
from catalog.errors import NotFoundError
from catalog.models import Provider
from catalog.snapshot.loading import Snapshot, load_snapshot
from catalog.snapshot.state import State


@dataclass(frozen=True)
class View:
    """The catalog at one revision, as one reader may see it."""

    snapshot: Snapshot
    visible: Mask
    named: Mask  # the visible, and their ancestors, of which only the name shows
    restricted: bool

    @property
    def state(self) -> State:
        return self.snapshot.state

    def require(self, entity: int) -> int:
        if not (0 < entity < len(self.named) and self.named[entity]):
            raise NotFoundError("There is no such entity.")
        return entity

    def children(self, entity: int) -> Ints:
        children = self.state.tree.children.of(ints([entity]))
        return children[self.named[children]]

    def with_below(self, tops: Ints) -> Ints:
        inside = self.state.tree.with_below(tops)
        return inside[self.visible[inside]]


def full_view(at: int | None = None) -> View:
    """For commands and workers: whoever runs them can read the database anyway."""
    snapshot = load_snapshot(at)
    return View(snapshot, snapshot.state.alive, snapshot.state.alive, restricted=False)


def view_for(user: User, at: int | None = None) -> View:
    whole = full_view(at)
    if user.is_admin:
        return whole
    held = Grant.objects.filter(Q(user=user) | Q(group__user=user))
    grants = list(held.values_list("entity_id", "storage_unit_id"))
    if not grants and not user.restricted:
        return whole
    tree, alive = whole.state.tree, whole.state.alive
    in_units = Provider.objects.filter(storage_unit__in=[unit for _, unit in grants if unit])
    tops = ints(
        [*(entity for entity, _ in grants if entity), *in_units.values_list("pk", flat=True)]
    )
    tops = tops[tops < len(alive)]
    tops = tops[alive[tops]]
    visible = mask_of(tree.with_below(tops), len(alive)) & alive
    named = np.logical_or(visible, mask_of(tree.with_above(tops), len(alive)))
    return View(whole.snapshot, visible, named, restricted=True)
