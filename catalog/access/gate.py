"""The one permission gate. Every read takes a View, and sees only what it lets through."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from django.db.models import Q, QuerySet

from catalog.access.models import Grant, User
from catalog.arrays import Ints, Mask, ints, mask_of
from catalog.errors import MissingEntityError, NotFoundError
from catalog.history.redirects import survivors
from catalog.models import Provider
from catalog.snapshot.loading import Snapshot, load_snapshot
from catalog.snapshot.moments import Moment
from catalog.snapshot.recent import Recent
from catalog.snapshot.state import State


@dataclass(frozen=True)
class View:
    """The catalog at one revision, as one reader may see it."""

    snapshot: Snapshot
    visible: Mask
    named: Mask  # the visible, and their ancestors, of which only the name shows
    restricted: bool
    granted: Ints = field(default_factory=ints)  # the tops of what a restricted reader sees
    reader: User | None = None  # none for a command or a worker

    @property
    def state(self) -> State:
        return self.snapshot.state

    def require(self, entity: int) -> int:
        if not (0 < entity < len(self.named) and self.named[entity]):
            raise MissingEntityError(entity)
        return entity

    def require_visible(self, entities: Iterable[int]) -> Ints:
        """To change an entity, knowing its name is not enough."""
        wanted = np.unique(ints([self.require(entity) for entity in entities]))
        if not self.visible[wanted].all():
            raise NotFoundError("There is no such entity.")
        return wanted

    def children(self, entity: int) -> Ints:
        children = self.state.tree.children.of(ints([entity]))
        return children[self.named[children]]

    def with_below(self, tops: Ints) -> Ints:
        inside = self.state.tree.with_below(tops)
        return inside[self.visible[inside]]

    def with_vanished(self) -> "View":
        """Also what lived once, or that people still say something of."""
        ever = np.arange(len(self.visible)) > 0
        visible, named = _masks(self.state, ever, self.granted) if self.restricted else (ever, ever)
        return replace(self, visible=visible, named=named)


_recent: Recent[tuple[Mask, Mask]] = Recent(32)


def whole_view(snapshot: Snapshot) -> View:
    return View(snapshot, snapshot.state.alive, snapshot.state.alive, restricted=False)


def full_view(at: Moment | None = None) -> View:
    """For commands and workers: whoever runs them can read the database anyway."""
    return whole_view(load_snapshot(at))


def view_for(user: User, at: Moment | None = None) -> View:
    whole = replace(full_view(at), reader=user)
    if user.is_admin:
        return whole
    grants = list(_grants_of(user).values_list("entity_id", "storage_unit_id"))
    if not grants and not user.restricted:
        return whole
    in_units = Provider.objects.filter(storage_unit__in=[unit for _, unit in grants if unit])
    tops = ints([entity for entity, _ in grants if entity])
    tops = np.union1d(tops, survivors(tops, whole.snapshot.revision))
    tops = np.append(tops, ints(list(in_units.values_list("pk", flat=True))))
    tops = tops[tops < len(whole.visible)]
    masks = _recent.get(
        (whole.snapshot.key, tops.tobytes()), lambda: _masks(whole.state, whole.visible, tops)
    )
    return View(whole.snapshot, *masks, restricted=True, granted=tops, reader=user)


def _masks(state: State, existing: Mask, granted: Ints) -> tuple[Mask, Mask]:
    tree, tops = state.tree, granted[existing[granted]]
    visible = mask_of(tree.with_below(tops), len(existing)) & existing
    return visible, np.logical_or(visible, mask_of(tree.with_above(tops), len(existing)))


def is_restricted(user: User) -> bool:
    """As the user's view would say, but without loading the catalog."""
    return not user.is_admin and (user.restricted or _grants_of(user).exists())


def _grants_of(user: User) -> QuerySet[Grant]:
    return Grant.objects.filter(Q(user=user) | Q(group__in=user.groups.all()))
