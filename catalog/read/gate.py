"""Decides which entities a user may see. Every read of the catalog passes through here."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from django.db.models import Q, QuerySet

from catalog.access.models import Grant, User
from catalog.arrays import Ids, Ints, Mask, ints, mask_of
from catalog.errors import HeadwaterError, MissingEntityError, NotFoundError
from catalog.models import Provider
from catalog.snapshot.loader import Snapshot
from catalog.snapshot.memos import Memo
from catalog.snapshot.redirects import follow_redirects
from catalog.snapshot.rows import EdgeRows
from catalog.snapshot.state import State


@dataclass(frozen=True)
class Gate:
    """One revision of the catalog, and the part of it that one user may see.

    This is the base class of `CatalogReader`. The modules that the reader delegates to take a
    `Gate`, so that they need not import the reader.
    """

    snapshot: Snapshot
    visible: Mask  # by entity id
    name_visible: Mask  # also their ancestors, of which only the name shows
    restricted: bool = False  # whether grants limit what the user sees
    granted: Ints = field(default_factory=ints)  # the entities that those grants name
    user: User | None = None  # none for a command or a worker

    @property
    def revision(self) -> int:
        return self.snapshot.revision

    @property
    def state(self) -> State:
        return self.snapshot.state

    def can_see(self, entity: int) -> bool:
        return 0 < entity < len(self.visible) and bool(self.visible[entity])

    def can_name(self, entity: int) -> bool:
        """Whether the user may see the entity, or something below it."""
        return 0 < entity < len(self.name_visible) and bool(self.name_visible[entity])

    def can_see_ends(self, edges: EdgeRows) -> Mask:
        """For each edge, whether the user may see both of its ends."""
        is_visible: Mask = self.visible[edges.start] & self.visible[edges.end]
        return is_visible

    def require(self, entity: int) -> int:
        """Return the id, or raise if the user may not even know the entity's name."""
        if not self.can_name(entity):
            raise MissingEntityError(entity)
        return entity

    def require_visible(self, entities: Iterable[int]) -> Ints:
        """Return the distinct ids, or raise if the user may see no more than the name of one."""
        wanted = np.unique(ints([self.require(entity) for entity in entities]))
        if not self.visible[wanted].all():
            raise NotFoundError("There is no such entity.")
        return wanted

    def require_whole_catalog(self, action: str) -> None:
        """Refuse a restricted user an action, such as "rename", that reaches past their grants."""
        if self.restricted:
            raise HeadwaterError(f"Only someone who sees the whole catalog may {action}.")

    def children(self, entity: int) -> Ints:
        """The children whose names the user may know. Entity 0 is the parent of the providers."""
        children = self.state.tree.children.of(ints([entity]))
        return children[self.name_visible[children]]

    def descendants(self, entities: Ids) -> Ints:
        """The visible ones among these entities and all below them, in tree order."""
        inside = self.state.tree.descendants(ints(entities))
        return inside[self.visible[inside]]

    def follow_redirects(self, entities: Ids) -> Ints:
        """Replace each id with that of the entity it had been merged into by this revision."""
        return follow_redirects(ints(entities), self.revision)

    def with_vanished(self) -> Self:
        """The same user's access, widened to entities that no longer live."""
        every_entity = np.arange(len(self.visible)) > 0
        if not self.restricted:
            return replace(self, visible=every_entity, name_visible=every_entity)
        visible, named = _granted_masks(self.state, every_entity, self.granted)
        return replace(self, visible=visible, name_visible=named)


def grants_of(user: User) -> QuerySet[Grant]:
    """The user's own grants, and those of their groups."""
    return Grant.objects.filter(Q(user=user) | Q(group__user=user))


def is_restricted(user: User) -> bool:
    """Whether grants limit what the user sees. This does not load the catalog."""
    return not user.is_admin and (user.restricted or grants_of(user).exists())


def may_curate_everything(user: User) -> bool:
    """Whether the user is an admin, or a steward whom no grant limits."""
    return user.may_curate and not is_restricted(user)


def granted_entities(user: User, snapshot: Snapshot) -> Ints:
    """The entities that the user's grants name, directly or through a storage unit."""
    grants = list(grants_of(user).values_list("entity_id", "storage_unit_id"))
    named = ints([entity for entity, _ in grants if entity])
    renamed = follow_redirects(named, snapshot.revision)
    providers = ints()
    if storage_units := [storage_unit for _, storage_unit in grants if storage_unit]:
        in_storage_units = Provider.objects.filter(storage_unit__in=storage_units)
        providers = ints(list(in_storage_units.values_list("pk", flat=True)))
    granted = np.unique(np.concatenate([named, renamed, providers]))
    return granted[granted < len(snapshot.state.alive)]


_masks = Memo[tuple[Mask, Mask]](32)


def living_masks(snapshot: Snapshot, granted: Ints) -> tuple[Mask, Mask]:
    """The `visible` and `name_visible` masks that these grants give over the living entities."""
    state = snapshot.state
    return _masks.get(state, lambda: _granted_masks(state, state.alive, granted), granted.tobytes())


def _granted_masks(state: State, existing: Mask, granted: Ints) -> tuple[Mask, Mask]:
    granted = granted[existing[granted]]
    visible: Mask = mask_of(state.tree.descendants(granted), len(existing)) & existing
    name_visible: Mask = visible | mask_of(state.tree.ancestors(granted), len(existing))
    return visible, name_visible
