"""One request's changes, under the write lock and the caller's grants."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from django.db.models import Q

from catalog.access.gate import View, is_restricted, view_for
from catalog.access.models import User
from catalog.access.ownership import require_curatable
from catalog.batch.properties import Properties
from catalog.database.lock import write_lock
from catalog.editing.committing import commit_edit
from catalog.editing.properties import checked_property
from catalog.errors import ForbiddenError, HeadwaterError, NotFoundError, quoted
from catalog.history.commit import Intent, commit
from catalog.history.models import OPEN
from catalog.history.people import Editor
from catalog.models import Edge, Source
from catalog.vocabulary import EdgeKind, Retraction, Strength
from catalog.words import listed
from lineage.formats.placed_batch import PlacedBatch
from lineage.formats.places import Place
from lineage.programs.live_places import LivePlaces

Flow = tuple[Place, Place, Place | None]  # start, end and via


class Writer:
    def __init__(self, source: str, user: User) -> None:
        self.source, self.user, self.places = source, user, LivePlaces()
        self.batch = PlacedBatch(self.places, mentions_ends=False)
        self._claims: dict[Place, Properties] = {}
        self._notes: dict[Place, Properties] = {}

    @cached_property
    def is_free(self) -> bool:
        """Whether the caller may change anything."""
        return self.user.may_curate and not is_restricted(self.user)

    @cached_property
    def _view(self) -> View | None:
        return None if self.is_free else view_for(self.user)

    def may_see(self, place: Place) -> bool:
        is_stored = bool(self.places.record(place))
        return place in self._claims or (
            is_stored and (not self._view or bool(self._view.visible[place.id]))
        )

    def require(self, place: Place) -> None:
        """The right to change it, or to make it."""
        while place.parent and not self.places.record(place):
            place = place.parent
        if self._view:
            try:
                require_curatable(self._view, [place.id])
            except NotFoundError:
                raise ForbiddenError("You may not write there.") from None

    def properties(self, place: Place) -> Properties:
        record = self.places.record(place)
        said = (
            (record.properties if record else {})
            | self._claims.get(place, {})
            | self._notes.get(place, {})
        )
        return {name: values for name, values in said.items() if values}

    def update(self, place: Place, changes: Properties) -> bool:
        """Whether anything changes. What another source declares is edited as a person would."""
        record = self.places.record(place)
        if record and record.declarers and self.source not in record.declarers:
            return self.annotate(place, changes)
        self.require(place)
        own = self._claims.get(place) or (record.by_source.get(self.source, {}) if record else {})
        self._claims[place] = _patched(own, changes)
        return self._claims[place] != own or not (record and record.declarers)

    def annotate(self, place: Place, changes: Properties) -> bool:
        self.require(place)
        record, shown = self.places.record(place), self.properties(place)
        own = self._notes.get(place, record.by_source.get(Source.PEOPLE, {}) if record else {})
        wanted = _patched(own, {n: v for n, v in changes.items() if sorted(v) != shown.get(n, [])})
        if wanted != own:
            self._notes[place] = wanted
        return wanted != own

    def remove(self, place: Place) -> None:
        """With all below it, and their edges."""
        self.require(place)
        record = self.places.record(place)
        if record and (others := sorted(record.declarers - {self.source})):
            whose = "another source" if self._view else listed(list(map(quoted, others)))
            raise HeadwaterError(
                f"{quoted(place.name)} is declared by {whose}. It goes when that drops it."
            )
        self.batch.builder.amend(self.batch.refer(place), retracts=Retraction.ITSELF_AND_BELOW)

    def flows(self, touching: Place) -> set[Flow]:
        """This source's edges that have it as an end, or go via it."""
        entity = touching.id
        own = Edge.objects.filter(
            OPEN, Q(start=entity) | Q(end=entity) | Q(via=entity), source__name=self.source
        )
        rows = own.filter(kind=EdgeKind.DIRECT).values_list("start", "end", "via") if entity else []
        found = (
            (self.places.living(start), self.places.living(end), via and self.places.living(via))
            for start, end, via in rows
        )
        return {(start, end, via or None) for start, end, via in found if start and end}

    def link(
        self, flow: Flow, properties: Properties | None = None, *, retracted: bool = False
    ) -> None:
        start, end, via = flow
        self.require(end)
        self.batch.edge(start, end, properties=properties, via=via, retracted=retracted)

    def commit(self, summary: str) -> None:
        for place, properties in self._claims.items():
            self.batch.declare(place, properties)
            self.batch.builder.amend(self.batch.row(place), retracts=Retraction.CLAIM)
        if len((batch := self.batch.builder.build()).entities):
            intent = Intent(
                self.source,
                str(self.user),
                Source.Kind.PROGRAM,
                add=True,
                overwrite=True,
                allow_mass_removal=True,
                summary=summary,
            )
            self.batch.learn_ids(commit(batch, intent).ids)
        notes = PlacedBatch(self.places)
        for place, properties in self._notes.items():
            record, row = self.places.record(place), notes.refer(place)
            strength = (
                Strength.DECLARES
                if record and Source.PEOPLE in record.declarers
                else Strength.REFERS
            )
            notes.builder.describe(row, properties)
            notes.builder.amend(row, strength=strength, retracts=Retraction.CLAIM)
        if self._notes:
            commit_edit(notes.builder, Editor(str(self.user)), summary)


def _patched(own: Properties, changes: Properties) -> Properties:
    merged = own | {name: checked_property(name, values) for name, values in changes.items()}
    return {name: values for name, values in merged.items() if values}


@contextmanager
def writing(source: str, user: User, summary: str) -> Iterator[Writer]:
    with write_lock(patient=False):
        yield (writer := Writer(source, user))
        writer.commit(summary)
