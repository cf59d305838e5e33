"""Getting the catalog as it is now, or as it was."""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import TypeVar

import numpy as np
from django.utils import timezone

from catalog.arrays import Ints
from catalog.database.texts import texts_by_id
from catalog.errors import NotFoundError
from catalog.models import EntityType, Revision, Source
from catalog.moments import Moment
from catalog.snapshot.cache import ArrayCache
from catalog.snapshot.delta import Delta, apply_delta, no_rows, read_delta
from catalog.snapshot.property_sets import MergedProperties, merge_properties
from catalog.snapshot.state import State, derive
from catalog.snapshot.tree import Tree
from catalog.vocabulary import Strength

T = TypeVar("T")

_states = ArrayCache("state", State)


@dataclass(frozen=True)
class Snapshot:
    revision: int
    revision_key: str
    is_latest: bool  # whether this is the catalog as it is now, and no past revision or draft
    day: date  # today, the day asked for, or the day of the revision asked for
    key: str  # differs whenever the state could; a change of tags leaves it alone
    state: State
    type_names: dict[int, str]

    def texts(self, ids: Ints) -> dict[int, str]:
        return texts_by_id(ids)

    def precedence(self) -> Ints:
        return claim_precedence()

    def properties(self, entities: Ints) -> MergedProperties:
        """What all sources together say of these entities. No permission is checked here."""
        positions = self.state.claims_by_entity.of(np.unique(entities))
        claims = self.state.rows.claims[positions]
        return merge_properties(claims, entities, self.texts, self.precedence)

    def derived(self, cache: ArrayCache[T], build: Callable[[], T]) -> T:
        return cache.get(self.key, build)


def load_snapshot(at: Moment | None = None, just_written: Delta | None = None) -> Snapshot:
    """`just_written` is what revision `at` changed, which spares its writer reading it back."""
    revisions = Revision.objects.values_list("id", "key", "made_at", "lineage", "lineage__key")
    if at is None:
        found = revisions.order_by("-id").first()
        is_latest = True
    else:
        number = revision_at(at)
        from_then_on = list(revisions.filter(id__gte=number).order_by("id")[:2])
        found = from_then_on.pop(0) if number else None
        is_latest = not from_then_on
    revision, revision_key, made_at, basis, basis_key = found or (0, None, None, None, None)
    role_of_type, type_names = type_tables()
    # An admin's correction of a role makes no revision, so the roles are part of the key.
    key = f"{basis}_{basis_key}_{zlib.crc32(role_of_type.data)}"
    state = _states.get(key, lambda: _build(basis or 0, role_of_type, just_written))
    if isinstance(at, date):
        day = date(at.year, at.month, at.day)
    else:
        day = timezone.localdate(made_at if at else None)
    return Snapshot(revision, str(revision_key), is_latest, day, key, state, type_names)


def type_tables(unsaved: Iterable[EntityType] = ()) -> tuple[Ints, dict[int, str]]:
    """The role and the name of each type id."""
    types = [*EntityType.objects.order_by("id").values_list("id", "name", "role")]
    types += [(new.id, new.name, new.role) for new in unsaved]
    role_of_type = np.zeros(types[-1][0] + 1 if types else 1, np.int8)
    for type_id, _, role in types:
        role_of_type[type_id] = role
    return role_of_type, {0: ""} | {type_id: name for type_id, name, _ in types}


def claim_precedence(*unsaved: Source) -> Ints:
    """A rank for each source and strength: people, lists' notes, strength, and the first name."""
    known = set(Source.objects.values_list("name", "id", "kind"))
    sources = sorted(known | {(new.name, new.pk, new.kind) for new in unsaved}, reverse=True)
    ranks = np.zeros((max((id_ for _, id_, _ in sources), default=0) + 1, len(Strength)), np.int32)
    for place, (_, source_id, kind) in enumerate(sources):
        weights = np.arange(len(Strength)) + 2 * len(Strength) * (kind == Source.Kind.PEOPLE)
        weights[Strength.ANNOTATES] += len(Strength) * (kind == Source.Kind.LIST)
        ranks[source_id] = weights * len(sources) + place
    return ranks


def _build(revision: int, role_of_type: Ints, delta: Delta | None) -> State:
    since, earlier = _latest_cached(revision)
    ledger = earlier.rows if earlier else no_rows()
    if delta is None or since != last_lineage_revision(before=revision):
        delta = read_delta(ledger, since, revision)
    ledger = apply_delta(ledger, delta)
    same_entities = earlier and len(earlier.tree) == len(ledger.entities)
    tree = earlier.tree if earlier and same_entities else Tree.of(ledger.entities.parent)
    return derive(ledger, tree, role_of_type, claim_precedence())


def _latest_cached(revision: int) -> tuple[int, State | None]:
    cached = {key.split("_")[1]: key for key in _states.keys() if key.count("_") == 2}  # noqa: SIM118
    cached.pop(str(None), None)
    ours = Revision.objects.filter(key__in=cached, id__lte=revision).order_by("-id")
    for number, revision_key in ours.values_list("id", "key"):
        if state := _states.find(cached[str(revision_key)]):
            return number, state
    return 0, None


def last_lineage_revision(before: int) -> int:
    return Revision.objects.filter(id=before - 1).values_list("lineage", flat=True).first() or 0


def revision_at(moment: Moment) -> int:
    """A day means its end, in UTC. Revision 0 is the empty catalog."""
    if isinstance(moment, int):
        if not 0 <= moment < Revision.next_id():
            raise NotFoundError(f"There is no revision {moment}.")
        return moment
    end = moment if isinstance(moment, datetime) else datetime.combine(moment, time.max, UTC)
    made = Revision.objects.filter(made_at__lte=end).order_by("-id")
    return made.values_list("id", flat=True).first() or 0
