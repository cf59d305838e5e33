"""Gathers one request's changes, checks the user's right to each, and commits them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from django.db.models import Q

from catalog.access.models import User
from catalog.batch.properties import Properties
from catalog.database.lock import write_lock
from catalog.errors import ForbiddenError, HeadwaterError, NotFoundError, quoted
from catalog.models import Edge, Source
from catalog.models.history import OPEN
from catalog.read.gate import may_curate_everything
from catalog.read.reader import CatalogReader
from catalog.read.rows import PendingClaim
from catalog.vocabulary import EdgeKind, Retraction, Strength
from catalog.words import join_phrases
from catalog.write.commit import CommitOptions, commit
from catalog.write.editor import Editor, manual_revision_meta
from catalog.write.edits import commit_edit
from catalog.write.entity_merge import Merge
from catalog.write.properties import checked_property
from lineage.external_apis.row_resolver import RowResolver
from lineage.formats.resolver import EntityNode
from lineage.formats.tree_batch import TreeBatchBuilder


class DirectEdge(NamedTuple):
    """A direct edge between two nodes."""

    start: EntityNode
    end: EntityNode
    via: EntityNode | None = None


class Writer:
    """Writes as an API's own source. What another source declares, it edits as a person would."""

    def __init__(self, source: str, user: User, load_reader: Callable[[], CatalogReader]) -> None:
        self.source = source
        self._user = user
        # A user who may change anything needs no reader, which would load the whole catalog.
        self._reader = None if may_curate_everything(user) else load_reader()
        self.resolver = RowResolver(self._reader)
        self._rows = self.resolver.rows
        self.batch = TreeBatchBuilder(self.resolver, mentions_ends=False)
        self._claims: dict[EntityNode, Properties] = {}  # what the API's source will claim
        self._edits: dict[EntityNode, Properties] = {}  # what people will claim

    # Reading

    def can_see(self, node: EntityNode) -> bool:
        """Whether the node lives or is being made, and the user may see it."""
        if node in self._claims:
            return True
        return self._rows.is_alive(node.id) and (not self._reader or self._reader.can_see(node.id))

    def visible_node(self, entity: int) -> EntityNode | None:
        """The node of the entity with this id, if it lives and the user may see it."""
        node = self.resolver.living(entity)
        return node if node and self.can_see(node) else None

    def properties(self, node: EntityNode) -> Properties:
        """The node's properties as they will be after the commit; none if the user can't see it."""
        if not self.can_see(node):
            return {}
        pending = []
        if node in self._claims:
            claimed = self._claims[node]
            pending.append(
                PendingClaim(self.source, Source.Kind.PROGRAM, Strength.DECLARES, claimed)
            )
        if node in self._edits:
            edited = self._edits[node]
            pending.append(
                PendingClaim(Source.PEOPLE, Source.Kind.PEOPLE, Strength.ANNOTATES, edited)
            )
        return self._rows.properties(node.id, pending)

    def other_declarers(self, node: EntityNode) -> set[str]:
        """The names of the sources, besides this one, that declare the node."""
        return self._rows.declarers(node.id) - {self.source}

    def flows(self, node: EntityNode) -> set[DirectEdge]:
        """This source's edges that start at, end at or go via the node. Some may be hidden."""
        if not node.id:
            return set()
        touching = Q(start=node.id) | Q(end=node.id) | Q(via=node.id)
        edges = Edge.objects.filter(OPEN, touching, source__name=self.source, kind=EdgeKind.DIRECT)
        rows = list(edges.values_list("start", "end", "via"))
        self._rows.load({entity for row in rows for entity in row})
        flows = set()
        for start_id, end_id, via_id in rows:
            start = self.resolver.living(start_id)
            end = self.resolver.living(end_id)
            if start and end:
                flows.add(DirectEdge(start, end, self.resolver.living(via_id or 0)))
        return flows

    def require_writable(self, node: EntityNode) -> None:
        """Raise unless the user may change the node or, for a new one, its stored ancestor."""
        if self._reader is None:
            return
        while node.parent and not self._rows.is_alive(node.id):
            node = node.parent
        try:
            self._reader.require_curatable([node.id])
        except NotFoundError:
            raise ForbiddenError("You may not write there.") from None

    # Writing

    def update(self, node: EntityNode, changes: Properties) -> bool:
        """Make the node, or change its properties, and tell whether that changes anything.

        A property with no values is removed.
        """
        declarers = self._rows.declarers(node.id)
        if declarers and self.source not in declarers:
            return self.edit(node, changes)
        self.require_writable(node)
        before = self._claims.get(node) or self._rows.claimed_by(node.id, self.source)
        self._claims[node] = _with_changes(before, changes)
        return self._claims[node] != before or not declarers

    def edit(self, node: EntityNode, changes: Properties) -> bool:
        """Change properties as a person would, and tell whether that changes anything."""
        self.require_writable(node)
        current = self.properties(node)
        different = {
            name: values
            for name, values in changes.items()
            if sorted(values) != current.get(name, [])
        }
        before = self._edits.get(node, self._rows.claimed_by(node.id, Source.PEOPLE))
        after = _with_changes(before, different)
        if after != before:
            self._edits[node] = after
        return after != before

    def remove(self, node: EntityNode) -> None:
        """Take back this source's claims on the node and all below it, with their edges."""
        self.require_writable(node)
        if others := sorted(self.other_declarers(node)):
            whose = "another source" if self._reader else join_phrases(list(map(quoted, others)))
            raise HeadwaterError(
                f"{quoted(node.name)} is declared by {whose}. It goes when that drops it."
            )
        self.batch.builder.amend(self.batch.refer(node), retracts=Retraction.ITSELF_AND_BELOW)

    def link(self, flow: DirectEdge, properties: Properties) -> None:
        self.require_writable(flow.end)
        self.batch.edge(flow.start, flow.end, properties=properties, via=flow.via)

    def unlink(self, flow: DirectEdge) -> None:
        self.require_writable(flow.end)
        self.batch.edge(flow.start, flow.end, via=flow.via, retracted=True)

    def commit(self, summary: str) -> None:
        self._commit_claims(summary)
        if self._edits:
            self._commit_edits(summary)

    def move(self, node: EntityNode, parent: EntityNode, name: str) -> None:
        """Rename or move a node in a revision of its own. Its new parent must be committed."""
        if self._reader:
            raise HeadwaterError("Only a steward who sees the whole catalog may rename or move.")
        merge = Merge.begin()
        survivor = merge.find_or_add_child(parent.id, name)
        meta = manual_revision_meta(Editor.of(self._user), f"Moved {node.name}")
        merge.write(node.id, survivor, meta)
        node.id = survivor
        node.name = name

    def _commit_claims(self, summary: str) -> None:
        for node, properties in self._claims.items():
            self.batch.declare(node, properties)
            self.batch.builder.amend(self.batch.row(node), retracts=Retraction.CLAIM)
        batch = self.batch.builder.build()
        if len(batch.entities):
            options = CommitOptions(
                source=self.source,
                author=str(self._user),
                source_kind=Source.Kind.PROGRAM,
                add=True,
                overwrite=True,
                allow_mass_removal=True,
                summary=summary,
            )
            self.batch.assign_ids(commit(batch, options).ids)

    def _commit_edits(self, summary: str) -> None:
        batch = TreeBatchBuilder(self.resolver)
        for node, properties in self._edits.items():
            row = batch.refer(node)
            is_made_by_hand = Source.PEOPLE in self._rows.declarers(node.id)
            strength = Strength.DECLARES if is_made_by_hand else Strength.REFERS
            batch.builder.describe(row, properties)
            batch.builder.amend(row, strength=strength, retracts=Retraction.CLAIM)
        commit_edit(batch.builder, Editor.of(self._user), summary)


@contextmanager
def open_writer(
    source: str, user: User, load_reader: Callable[[], CatalogReader], summary: str
) -> Iterator[Writer]:
    """Take the write lock, and commit the writer's changes unless the block raises."""
    with write_lock(wait=False):
        writer = Writer(source, user, load_reader)
        yield writer
        writer.commit(summary)


def _with_changes(properties: Properties, changes: Properties) -> Properties:
    checked = {name: checked_property(name, values) for name, values in changes.items()}
    return {name: values for name, values in (properties | checked).items() if values}
