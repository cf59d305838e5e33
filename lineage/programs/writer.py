"""One request's changes, under the write lock and the caller's grants."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from django.db.models import Q

from catalog.access.models import User
from catalog.batch.properties import Properties
from catalog.database.lock import write_lock
from catalog.errors import ForbiddenError, HeadwaterError, NotFoundError, quoted
from catalog.models import Edge, Source
from catalog.models.history import OPEN
from catalog.read.gate import is_restricted
from catalog.read.reader import CatalogReader
from catalog.vocabulary import EdgeKind, Retraction, Strength
from catalog.words import join_phrases
from catalog.write.commit import CommitOptions, commit
from catalog.write.editor import Editor
from catalog.write.edits import commit_edit
from catalog.write.properties import checked_property
from lineage.formats.resolver import EntityNode
from lineage.formats.tree_batch import TreeBatchBuilder
from lineage.programs.row_resolver import RowResolver

Flow = tuple[EntityNode, EntityNode, EntityNode | None]  # start, end and via


class Writer:
    def __init__(self, source: str, user: User) -> None:
        self.source, self.user, self.resolver = source, user, RowResolver()
        self.batch = TreeBatchBuilder(self.resolver, mentions_ends=False)
        self._claims: dict[EntityNode, Properties] = {}
        self._notes: dict[EntityNode, Properties] = {}

    @cached_property
    def is_free(self) -> bool:
        """Whether the caller may change anything."""
        return self.user.may_curate and not is_restricted(self.user)

    @cached_property
    def _reader(self) -> CatalogReader | None:
        return None if self.is_free else CatalogReader.for_user(self.user)

    def may_see(self, place: EntityNode) -> bool:
        is_stored = bool(self.resolver.record(place))
        return place in self._claims or (
            is_stored and (not self._reader or bool(self._reader.visible[place.id]))
        )

    def require(self, place: EntityNode) -> None:
        """The right to change it, or to make it."""
        while place.parent and not self.resolver.record(place):
            place = place.parent
        if self._reader:
            try:
                self._reader.require_curatable([place.id])
            except NotFoundError:
                raise ForbiddenError("You may not write there.") from None

    def properties(self, place: EntityNode) -> Properties:
        record = self.resolver.record(place)
        said = (
            (record.properties if record else {})
            | self._claims.get(place, {})
            | self._notes.get(place, {})
        )
        return {name: values for name, values in said.items() if values}

    def update(self, place: EntityNode, changes: Properties) -> bool:
        """Whether anything changes. What another source declares is edited as a person would."""
        record = self.resolver.record(place)
        if record and record.declarers and self.source not in record.declarers:
            return self.annotate(place, changes)
        self.require(place)
        own = self._claims.get(place) or (record.by_source.get(self.source, {}) if record else {})
        self._claims[place] = _patched(own, changes)
        return self._claims[place] != own or not (record and record.declarers)

    def annotate(self, place: EntityNode, changes: Properties) -> bool:
        self.require(place)
        record, shown = self.resolver.record(place), self.properties(place)
        own = self._notes.get(place, record.by_source.get(Source.PEOPLE, {}) if record else {})
        wanted = _patched(own, {n: v for n, v in changes.items() if sorted(v) != shown.get(n, [])})
        if wanted != own:
            self._notes[place] = wanted
        return wanted != own

    def remove(self, place: EntityNode) -> None:
        """With all below it, and their edges."""
        self.require(place)
        record = self.resolver.record(place)
        if record and (others := sorted(record.declarers - {self.source})):
            whose = "another source" if self._reader else join_phrases(list(map(quoted, others)))
            raise HeadwaterError(
                f"{quoted(place.name)} is declared by {whose}. It goes when that drops it."
            )
        self.batch.builder.amend(self.batch.refer(place), retracts=Retraction.ITSELF_AND_BELOW)

    def flows(self, touching: EntityNode) -> set[Flow]:
        """This source's edges that have it as an end, or go via it."""
        entity = touching.id
        own = Edge.objects.filter(
            OPEN, Q(start=entity) | Q(end=entity) | Q(via=entity), source__name=self.source
        )
        rows = own.filter(kind=EdgeKind.DIRECT).values_list("start", "end", "via") if entity else []
        found = (
            (
                self.resolver.living(start),
                self.resolver.living(end),
                via and self.resolver.living(via),
            )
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
            intent = CommitOptions(
                self.source,
                str(self.user),
                Source.Kind.PROGRAM,
                add=True,
                overwrite=True,
                allow_mass_removal=True,
                summary=summary,
            )
            self.batch.learn_ids(commit(batch, intent).ids)
        notes = TreeBatchBuilder(self.resolver)
        for place, properties in self._notes.items():
            record, row = self.resolver.record(place), notes.refer(place)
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
    with write_lock(wait=False):
        yield (writer := Writer(source, user))
        writer.commit(summary)
