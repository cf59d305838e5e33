"""One thing under two names: symlinks, renames and the aliases of namespaces."""

from dataclasses import dataclass

from catalog.access.gate import View
from catalog.arrays import ints
from catalog.database.lock import write_lock
from catalog.entities.describe import EntityInfo, describe, describe_one
from catalog.entities.naming import check_name
from catalog.errors import HeadwaterError, quoted
from catalog.history.commit import Intent, Outcome
from catalog.history.counts import Change
from catalog.history.merge import Merge
from catalog.history.models import OPEN
from catalog.history.people import Editor, by_hand
from catalog.history.redirects import survivors
from catalog.history.writing import Stamp
from catalog.models import Redirect, Source
from catalog.vocabulary import Role
from lineage.formats.places import Place


def join_names(other: Place, own: Place, intent: Intent, *, is_rename: bool) -> Outcome | None:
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
    stamp = Stamp(Source.objects.get(name=intent.source), intent.author, summary)
    revision = Merge.begin().write(old.id, survivor.id, stamp, loosely=True)
    return Outcome(revision.id, Change())


def _fitness(place: Place) -> tuple[object, ...]:
    """People know a table by its name in a catalog, not by the path of its files."""
    return place.is_declared, place.type != "File", -len(place.parts), place.parts


def alias(view: View, namespace: str, target: int, editor: Editor) -> int | None:
    """The revision, or None if the namespace means that place already."""
    if view.restricted:  # it moves what they may not see
        raise HeadwaterError("Only someone who sees the whole catalog may make an alias.")
    check_name(namespace)
    with write_lock(patient=editor.patient):
        merge = Merge.begin()
        state, place = merge.view.state, describe_one(merge.view, target)
        if state.role[target] != Role.CONTAINER:
            raise HeadwaterError(f"A namespace holds datasets, and {place.path} is a {place.type}.")
        old = merge.identity(0, namespace)
        now = int(survivors(ints([old]), merge.view.snapshot.revision)[0])
        if now == target:
            return None
        if now != old:
            made = Redirect.objects.filter(OPEN, old=old).values_list("since", flat=True)[0]
            raise HeadwaterError(
                f"{quoted(namespace)} means another place. Undo revision {made} first."
            )
        stamp = by_hand(editor, f"The namespace {namespace} is {place.path}")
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


def aliases(view: View) -> list[Alias]:
    """A provider's former name is one too."""
    stored = Redirect.objects.filter(OPEN, old__parent=None, since__lte=view.snapshot.revision)
    rows = [] if view.restricted else list(stored.values_list("old__name__value", "new", "since"))
    targets = survivors(ints([new for _, new, _ in rows]), view.snapshot.revision)
    places = describe(view.with_vanished(), targets)
    return [Alias(name, place, since) for (name, _, since), place in zip(rows, places, strict=True)]
