"""Loads the catalog as it is now, or as it was, from the cache or else from the database."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time
from typing import ClassVar, NamedTuple, TypeVar
from uuid import UUID

import numpy as np
from django.utils import timezone

from catalog.arrays import Ints
from catalog.batch import TagRow
from catalog.database.plain_sql import fetch
from catalog.database.texts import has_property, texts_by_id, texts_like
from catalog.errors import NotFoundError
from catalog.mappings import require_no_damage_since
from catalog.models import EntityType, Revision, Text
from catalog.moments import Moment
from catalog.snapshot.cache import ArrayCache, drop_damaged
from catalog.snapshot.delta import Delta
from catalog.snapshot.edits import NO_EDITS, EditedState, Edits
from catalog.snapshot.precedence import MergedProperties, claim_precedence, merge_properties
from catalog.snapshot.state import State
from catalog.snapshot.state_cache import StateKey, is_latest_state, load_state

T = TypeVar("T")

_LATEST_REVISION = """
    SELECT latest.id, CAST(latest.key AS text), latest.lineage_id, CAST(lineage.key AS text)
    FROM catalog_revision latest
    LEFT JOIN catalog_revision lineage ON lineage.id = latest.lineage_id
    ORDER BY latest.id DESC LIMIT 1
"""


@dataclass(frozen=True)
class UnwrittenTags:
    """The tags that a source would put on entities, and take off them."""

    starting: Sequence[tuple[int, TagRow]] = ()  # each with its entity
    ending: Sequence[int] = ()  # ids of assignments


@dataclass(frozen=True)
class Snapshot:
    """The whole catalog at one revision. It checks no permission: `CatalogReader` does."""

    revision: int
    revision_key: str
    is_latest: bool  # whether this is the catalog as it is now, and no past revision or draft
    day: date  # today, the day asked for, or the day of the revision asked for
    key: str  # differs whenever the state could; a change of tags leaves it alone
    saved_key: str  # that of `state.saved`; an edit of properties leaves this alone too
    state: State
    type_names: dict[int, str]
    damage_count: int = field(default=0, kw_only=True)  # when it was loaded

    is_draft: ClassVar[bool] = False  # if so, its newest rows are not in the database

    def texts(self, ids: Ints) -> dict[int, str]:
        """The names or property sets with these text ids."""
        return texts_by_id(ids)

    def names_like(self, names: Iterable[str]) -> dict[int, str]:
        """The names that equal one of these in any letter case, and perhaps more, by text id."""
        return {text_id: name for name, text_id in texts_like(Text.Kind.NAME, names).items()}

    def names_containing(self, piece: str) -> dict[int, str]:
        """The names that hold this text in any letter case, and perhaps more, by text id."""
        # SQLite folds the case of ASCII letters alone.
        plain = max(re.split(r"[^\x01-\x7f]", piece), key=len)
        names = Text.objects.filter(kind=Text.Kind.NAME, value__icontains=plain)
        return dict(names.values_list("id", "value"))

    def properties_with(self, names: Iterable[str]) -> dict[int, str]:
        """The entities' property sets that have one of these names, and perhaps more."""
        sets = Text.objects.filter(has_property(names), kind=Text.Kind.ENTITY_PROPERTIES)
        return dict(sets.values_list("id", "value"))

    def moved(self, entities: Ints) -> Ints:
        """Where the stored tags and blocks that name these entities are. A draft may move them."""
        return entities

    def unwritten_tags(self) -> UnwrittenTags:
        """The changes to the stored assignments that count here. Only a draft has any."""
        return UnwrittenTags()

    def precedence(self) -> Ints:
        return claim_precedence()

    def properties(self, entities: Ints) -> MergedProperties:
        """The properties of these entities, merged from all sources."""
        claims = self.state.claims_of(entities)
        return merge_properties(claims, entities, self.texts, self.precedence)

    @property
    def edits(self) -> Edits:
        """How its claims differ from those of the saved state."""
        return self.state.edits if isinstance(self.state, EditedState) else NO_EDITS

    @property
    def tags_version(self) -> str:
        """Differs whenever the assignments or blocks could. An edit leaves it alone."""
        is_an_edit = self.edits.version == self.revision_key
        return self.edits.tags_version if is_an_edit else self.revision_key

    def derived(
        self, cache: ArrayCache[T], build: Callable[["Snapshot"], T], version: str = ""
    ) -> T:
        """Arrays that follow from the saved state, such as its graph, from the cache or `build`.

        `build` gets the snapshot without its edits, unless `version` names those that matter.
        """

        def build_soundly() -> T:
            unedited = replace(self, key=self.saved_key, state=self.state.saved)
            value = build(self if version else unedited)
            require_no_damage_since(self.damage_count)
            return value

        key = f"{self.saved_key}_{version}" if version else self.saved_key
        # Not `self.is_latest`: a past revision may share the latest state, and a snapshot that
        # was the latest when a long job began may be so no longer.
        is_latest = is_latest_state(self.saved_key) and (self.is_latest or not version)
        return cache.get(key, build_soundly, is_latest=is_latest)


class _RevisionRow(NamedTuple):
    """Columns of a Revision. The defaults are those of revision 0, the empty catalog."""

    id: int = 0
    key: UUID | None = None
    made_at: datetime | None = None
    lineage_id: int | None = None
    lineage_key: UUID | None = None


def load_snapshot(at: Moment | None = None, just_written: Delta | None = None) -> Snapshot:
    """The catalog at a revision, day or time; by default, now.

    `just_written` is what revision `at` changed, which spares its writer reading it back.
    """
    revision, is_latest = _find_revision(at)
    role_of_type, type_names = type_tables()
    damage_count = drop_damaged()
    key = StateKey.of(revision.lineage_id, revision.lineage_key, role_of_type)
    saved_key, state = load_state(key, role_of_type, just_written, is_latest=is_latest)
    if isinstance(at, date):
        day = date(at.year, at.month, at.day)
    else:
        day = timezone.localdate(revision.made_at if at else None)
    return Snapshot(
        revision=revision.id,
        revision_key=str(revision.key),
        is_latest=is_latest,
        day=day,
        key=str(key),
        saved_key=str(saved_key),
        state=state,
        type_names=type_names,
        damage_count=damage_count,
    )


def _find_revision(at: Moment | None) -> tuple[_RevisionRow, bool]:
    """The revision at that moment, and whether it is the latest."""
    if at is None:
        return _latest_revision(), True
    revisions = Revision.objects.values_list("id", "key", "made_at", "lineage", "lineage__key")
    number = revision_at(at)
    from_then_on = list(revisions.filter(id__gte=number).order_by("id")[:2])
    row = _RevisionRow(*from_then_on.pop(0)) if number else _RevisionRow()
    return row, not from_then_on


def _latest_revision() -> _RevisionRow:
    """Its time is left out, since the catalog as it is now has today's date."""
    rows = fetch(_LATEST_REVISION)
    if not rows:
        return _RevisionRow()
    number, key, lineage_id, lineage_key = rows[0]
    return _RevisionRow(
        id=number,
        key=UUID(key),
        lineage_id=lineage_id,
        lineage_key=UUID(lineage_key) if lineage_key else None,
    )


def revision_at(moment: Moment) -> int:
    """The number of the last revision made by then. A day means its end, in UTC."""
    if isinstance(moment, int):
        if not 0 <= moment < Revision.next_id():
            raise NotFoundError(f"There is no revision {moment}.")
        return moment
    end = moment if isinstance(moment, datetime) else datetime.combine(moment, time.max, UTC)
    made_by_then = Revision.objects.filter(made_at__lte=end).order_by("-id")
    return made_by_then.values_list("id", flat=True).first() or 0


def type_tables(unsaved: Iterable[EntityType] = ()) -> tuple[Ints, dict[int, str]]:
    """The role and the name of each type, by its id."""
    types = fetch("SELECT id, name, role FROM catalog_entitytype ORDER BY id")
    types += [(new.id, new.name, new.role) for new in unsaved]
    last_id = types[-1][0] if types else 0
    role_of_type = np.zeros(last_id + 1, np.int8)
    names = {0: ""}
    for type_id, name, role in types:
        role_of_type[type_id] = role
        names[type_id] = name
    return role_of_type, names
