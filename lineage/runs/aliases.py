"""Merges two names of one thing: a symlink, a rename, or the alias of a namespace."""

from dataclasses import dataclass

from catalog.database.lock import write_lock
from catalog.entity import EntityInfo
from catalog.errors import HeadwaterError, check_entity_name, quoted
from catalog.models import Redirect, Source
from catalog.models.history import OPEN
from catalog.read.reader import CatalogReader
from catalog.read.visible_rows import VisibleRows
from catalog.vocabulary import Role
from catalog.write.commit import CommitOptions, CommitResult
from catalog.write.counts import Change
from catalog.write.editor import Editor, manual_revision_meta
from catalog.write.entity_merge import Merge
from catalog.write.revision import RevisionMeta
from lineage.formats.resolver import EntityNode


@dataclass(frozen=True)
class Alias:
    namespace: str
    entity: EntityInfo
    revision: int


def list_aliases(reader: CatalogReader) -> VisibleRows[Alias]:
    """The aliases of namespaces, among them the former names of providers.

    A namespace may name a hidden system, so a restricted user is only told how many there are.
    """
    redirects = Redirect.objects.filter(OPEN, old__parent=None, since__lte=reader.revision)
    if reader.restricted:
        return VisibleRows([], hidden=redirects.count())
    rows = list(redirects.values_list("old__name__value", "new", "since"))
    targets = reader.follow_redirects([new for _, new, _ in rows])
    entities = reader.with_vanished().describe(targets)
    aliases = [
        Alias(namespace, entity, revision)
        for (namespace, _, revision), entity in zip(rows, entities, strict=True)
    ]
    return VisibleRows(aliases)


def add_alias(reader: CatalogReader, namespace: str, target: int, editor: Editor) -> int | None:
    """Make a namespace mean a container. Return the revision, or None if it already does."""
    reader.require_whole_catalog("make an alias")
    check_entity_name(namespace)
    with write_lock(wait=editor.wait):
        merge = Merge.begin()
        entity = merge.reader.describe_one(target)
        if entity.role != Role.CONTAINER.word:
            raise HeadwaterError(
                f"A namespace holds datasets, and {entity.path} is a {entity.type}."
            )
        provider = merge.find_or_add_child(0, namespace)
        current_target = int(merge.reader.follow_redirects([provider])[0])
        if current_target == target:
            return None
        if current_target != provider:
            redirects = Redirect.objects.filter(OPEN, old=provider)
            revision = redirects.values_list("since", flat=True)[0]
            raise HeadwaterError(
                f"{quoted(namespace)} means another entity. Undo revision {revision} first."
            )
        meta = manual_revision_meta(editor, f"The namespace {namespace} is {entity.path}")
        return merge.write(provider, target, meta, loosely=True).id


def merge_names(
    other: EntityNode, dataset: EntityNode, options: CommitOptions, *, is_rename: bool
) -> CommitResult | None:
    """Merge a dataset with its symlink or its former name. Return None if they must stay apart."""
    if not _may_merge(other, dataset):
        return None
    old, survivor = (other, dataset) if is_rename else sorted([other, dataset], key=_name_rank)
    verb = "Renamed" if is_rename else "Joined"
    summary = f"{verb} {quoted(old.name)} to {quoted(survivor.name)}"
    meta = RevisionMeta(Source.objects.get(name=options.source), options.author, summary)
    revision = Merge.begin().write(old.id, survivor.id, meta, loosely=True)
    return CommitResult(revision.id, Change())


def _may_merge(one: EntityNode, other: EntityNode) -> bool:
    """Whether the two are distinct, not both declared to exist, and were never merged before."""
    ids = [one.id, other.id]
    if not all(ids) or one.id == other.id or one.lies_in(other) or other.lies_in(one):
        return False
    if one.is_declared and other.is_declared:
        return False
    # If they were merged and are apart again, somebody undid it on purpose.
    return not Redirect.objects.filter(old__in=ids, new__in=ids).exists()


def _name_rank(node: EntityNode) -> tuple[object, ...]:
    """Rank the names of one dataset. People know a table by its name, not by its files' path."""
    return node.is_declared, node.type != "File", -len(node.parts), node.parts
