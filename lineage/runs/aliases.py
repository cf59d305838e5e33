"""One thing under two names: symlinks, renames and the aliases of namespaces."""

from dataclasses import dataclass

from catalog.arrays import ints
from catalog.database.lock import write_lock
from catalog.entity import EntityInfo
from catalog.errors import HeadwaterError, check_entity_name, quoted
from catalog.models import Redirect, Source
from catalog.models.history import OPEN
from catalog.read.reader import CatalogReader
from catalog.snapshot.redirects import follow_redirects
from catalog.vocabulary import Role
from catalog.write.commit import CommitOptions, CommitResult
from catalog.write.counts import Change
from catalog.write.editor import Editor, manual_revision_meta
from catalog.write.merge import Merge
from catalog.write.revision import RevisionMeta
from lineage.formats.resolver import EntityNode


def join_names(
    other: EntityNode, own: EntityNode, intent: CommitOptions, *, is_rename: bool
) -> CommitResult | None:
    """Not if a source declares both to exist, or if someone has undone this before."""
    ids = [other.id, own.id]
    if not all(ids) or other.id == own.id or other.lies_in(own) or own.lies_in(other):
        return None
    if other.is_declared and own.is_declared:
        return None
    if Redirect.objects.filter(old__in=ids, new__in=ids).exists():
        return None
    old, survivor = (other, own) if is_rename else sorted((other, own), key=_fitness)
    summary = (
        f"{'Renamed' if is_rename else 'Joined'} {quoted(old.name)} to {quoted(survivor.name)}"
    )
    stamp = RevisionMeta(Source.objects.get(name=intent.source), intent.author, summary)
    revision = Merge.begin().write(old.id, survivor.id, stamp, loosely=True)
    return CommitResult(revision.id, Change())


def _fitness(place: EntityNode) -> tuple[object, ...]:
    """People know a table by its name in a catalog, not by the path of its files."""
    return place.is_declared, place.type != "File", -len(place.parts), place.parts


def alias(reader: CatalogReader, namespace: str, target: int, editor: Editor) -> int | None:
    """The revision, or None if the namespace means that place already."""
    if reader.restricted:  # it moves what they may not see
        raise HeadwaterError("Only someone who sees the whole catalog may make an alias.")
    check_entity_name(namespace)
    with write_lock(wait=editor.wait):
        merge = Merge.begin()
        state, place = merge.reader.state, merge.reader.describe_one(target)
        if state.role[target] != Role.CONTAINER:
            raise HeadwaterError(f"A namespace holds datasets, and {place.path} is a {place.type}.")
        old = merge.identity(0, namespace)
        now = int(follow_redirects(ints([old]), merge.reader.revision)[0])
        if now == target:
            return None
        if now != old:
            made = Redirect.objects.filter(OPEN, old=old).values_list("since", flat=True)[0]
            raise HeadwaterError(
                f"{quoted(namespace)} means another place. Undo revision {made} first."
            )
        stamp = manual_revision_meta(editor, f"The namespace {namespace} is {place.path}")
        return merge.write(old, target, stamp, loosely=True).id


@dataclass(frozen=True)
class Alias:
    namespace: str
    place: EntityInfo
    revision: int

    def as_json(self) -> dict[str, object]:
        return {
            "namespace": self.namespace,
            "entity": self.place.as_json(),
            "revision": self.revision,
        }


def aliases(reader: CatalogReader) -> list[Alias]:
    """A provider's former name is one too."""
    stored = Redirect.objects.filter(OPEN, old__parent=None, since__lte=reader.revision)
    rows = [] if reader.restricted else list(stored.values_list("old__name__value", "new", "since"))
    targets = follow_redirects(ints([new for _, new, _ in rows]), reader.revision)
    places = reader.with_vanished().describe(targets)
    return [Alias(name, place, since) for (name, _, since), place in zip(rows, places, strict=True)]
