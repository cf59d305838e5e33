"""Finds the state of a revision: saved, or a saved one with edits, or else built from one."""

import threading
import zlib
from collections.abc import Iterator
from typing import NamedTuple, Self
from uuid import UUID

from cachetools import LRUCache

from catalog.arrays import Ints
from catalog.mappings import refusing_damage
from catalog.models import Revision
from catalog.snapshot.cache import ArrayCache
from catalog.snapshot.delta import Delta, apply_delta, last_lineage_revision, no_rows, read_delta
from catalog.snapshot.edit_log import read_edits
from catalog.snapshot.edits import NO_EDITS, EditedState, Edits
from catalog.snapshot.precedence import claim_precedence
from catalog.snapshot.state import State, derive
from catalog.snapshot.tree import Tree


class StateKey(NamedTuple):
    """Names one state among those of all catalogs, so that a restore cannot confuse the cache."""

    revision: int  # the last to change claims or edges
    revision_key: str
    roles: int  # a checksum, since an admin's correction of a role makes no revision

    @classmethod
    def of(cls, revision: int | None, revision_key: UUID | None, role_of_type: Ints) -> Self:
        return cls(revision or 0, str(revision_key), zlib.crc32(role_of_type.data))

    @classmethod
    def parse(cls, text: str) -> Self | None:
        try:
            revision, revision_key, roles = text.split("_")
            return cls(int(revision), str(UUID(revision_key)), int(roles))
        except ValueError:  # the empty catalog, or a stray file
            return None

    def __str__(self) -> str:
        return f"{self.revision}_{self.revision_key}_{self.roles}"


class _Recipe(NamedTuple):
    """A state as a saved one and the edits since."""

    saved: StateKey
    edits: Edits


states = ArrayCache("state", State)
_recipes: LRUCache[StateKey, _Recipe] = LRUCache(8)
_recipes_lock = threading.Lock()


def is_latest_state(saved_key: str) -> bool:
    return states.is_latest(saved_key)


def load_state(
    key: StateKey, role_of_type: Ints, just_written: Delta | None, *, is_latest: bool
) -> tuple[StateKey, State]:
    """The key of the saved state that it rests on, and the state."""
    with _recipes_lock:
        recipe = _recipes.get(key, _Recipe(key, NO_EDITS))
    saved = states.peek(str(recipe.saved))
    if saved is None and just_written is None and (found := _find_by_edits(key)):
        recipe, saved = found
    if saved is None:
        return key, states.get(
            str(key), lambda: _build(key, role_of_type, just_written), is_latest=is_latest
        )
    states.keep(str(recipe.saved), saved, is_latest=is_latest)
    return recipe.saved, saved if recipe.saved == key else EditedState(saved, recipe.edits)


def _find_by_edits(key: StateKey) -> tuple[_Recipe, State] | None:
    """Reach the state from the newest one before it, if only edits lie between the two."""
    known = {each: _Recipe(each, NO_EDITS) for each in _saved_keys(key.revision)}
    with _recipes_lock:
        known |= {each: recipe for each, recipe in _recipes.items() if recipe.saved in known}
    earlier = [each for each in known if each.revision < key.revision and each.roles == key.roles]
    if not earlier:
        return None
    newest = max(earlier)
    saved_key, edits = known[newest]
    saved = states.peek(str(saved_key))
    if saved is None:
        return None
    with refusing_damage():
        since = (newest.revision, newest.revision_key)
        later_edits = read_edits(saved, edits, since, until=key.revision)
    if later_edits is None:
        return None
    recipe = _Recipe(saved_key, later_edits)
    with _recipes_lock:
        _recipes[key] = recipe
    return recipe, saved


def _saved_keys(last_revision: int) -> Iterator[StateKey]:
    for key in map(StateKey.parse, states.known_keys()):
        if key and key.revision <= last_revision:
            yield key


def _build(key: StateKey, role_of_type: Ints, delta: Delta | None) -> State:
    """Build a revision's state from the newest saved one before it, and the rows since."""
    with refusing_damage():
        since, earlier = _newest_saved(key.revision)
        rows = earlier.rows if earlier else no_rows()
        last_to_read = last_lineage_revision(before=key.revision) if delta else key.revision
        if since < last_to_read:
            rows = apply_delta(rows, read_delta(rows, since, last_to_read))
        if delta and since < key.revision:
            rows = apply_delta(rows, delta)
        if earlier and len(earlier.tree) == len(rows.entities):
            tree = earlier.tree
        else:
            tree = Tree.of(rows.entities.parent)
        return derive(rows, tree, role_of_type, claim_precedence())


def _newest_saved(revision: int) -> tuple[int, State | None]:
    """The newest saved state of this revision or an earlier one, and its revision's number."""
    by_revision_key = {key.revision_key: key for key in _saved_keys(revision)}
    # The cache may also hold states from before a restore, whose revisions are not these.
    saved = Revision.objects.filter(key__in=by_revision_key).order_by("-id")
    for number, revision_key in saved.values_list("id", "key"):
        if state := states.peek(str(by_revision_key[str(revision_key)])):
            return number, state
    return 0, None
