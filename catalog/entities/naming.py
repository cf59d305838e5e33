"""Finding the entity that someone means by a path or a dotted tail."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from catalog import limits
from catalog.access.gate import View
from catalog.arrays import Ints, ints
from catalog.entities.describe import EntityInfo, describe
from catalog.entities.texts import texts_like
from catalog.errors import HeadwaterError, NotFoundError, quoted
from catalog.history.redirects import Redirects, survivors
from catalog.models import Text
from catalog.paths import Part, read_path, write_part
from catalog.search.postings import postings_of

_MOST_LISTED = 50
_MOST_SUGGESTED = 5
_MOST_DOTS = 40


class UnclearNameError(HeadwaterError):
    def __init__(self, headline: str, candidates: list[EntityInfo]) -> None:
        super().__init__("\n  ".join([headline, *(entity.path for entity in candidates)]))
        self.headline, self.candidates = headline, candidates


class AmbiguousNameError(UnclearNameError):
    def __init__(self, typed: str, candidates: list[EntityInfo], total: int) -> None:
        headline = f"{quoted(typed)} matches {total:,} entities."
        if total > len(candidates):
            headline += f" Here are {len(candidates)} of them; type more of the name."
        super().__init__(headline, candidates)


class UnknownNameError(UnclearNameError, NotFoundError):
    def __init__(self, typed: str, candidates: list[EntityInfo]) -> None:
        close = " These are close:" if candidates else ""
        super().__init__(f"Nothing is named {quoted(typed)}.{close}", candidates)


def check_name(name: str) -> None:
    if not name.strip() or "\0" in name or len(name.encode()) > limits.NAME_BYTES:
        most = limits.in_words(limits.NAME_BYTES)
        raise HeadwaterError(f"A name cannot be blank, hold a NUL character or be over {most}.")


def resolve(view: View, typed: str, *, or_vanished: bool = False) -> int:
    """A name from before a rename still works."""
    found = _matches_loosely(view, typed)
    if not len(found):
        past = view.with_vanished()
        found = np.unique(survivors(_matches_loosely(past, typed), view.snapshot.revision))
        if or_vanished and not view.named[found].any():
            view = past
        found = found[view.named[found]]
    if len(found) == 1:
        return int(found[0])
    if len(found):
        listed = found[np.argsort(view.state.role[found], kind="stable")][:_MOST_LISTED]
        raise AmbiguousNameError(typed, describe(view, listed), len(found))
    raise UnknownNameError(typed, _near(view, typed))


def provider_named(view: View, name: str) -> int:
    is_path = name.startswith("/")
    return resolve(view, name if is_path else write_part(name, None, set()))


def current_id(view: View, entity: int) -> int:
    """The id itself, or that of what it was renamed to."""
    if 0 < entity < len(view.named) and not view.named[entity]:
        entity = int(survivors(ints([entity]), view.snapshot.revision)[0])
    return view.require(entity)


def _matches_loosely(view: View, typed: str) -> Ints:
    found = matches(view, typed)
    return found if len(found) else matches(view, typed.strip())


def matches(view: View, typed: str) -> Ints:
    """The exact matches if there are any, else those in another letter case."""
    segments = read_path(typed) if "/" in typed else []
    pieces = typed.split(".", _MOST_DOTS)
    spans = (".".join(pieces[i:j]) for j in range(len(pieces) + 1) for i in range(j))
    names = _Names.of([*spans, *(part.name for readings in segments for part in readings)])
    for exact in (True, False):
        finder = _Finder(view, names, exact)
        if len(found := finder.by_path(segments)) or len(found := finder.by_tail(pieces)):
            return found
    return ints()


class PathLookup:
    """Finds the paths that a file refers to. Letter case must match."""

    def __init__(self, view: View) -> None:
        self._view = view

    def __call__(self, paths: Iterable[str]) -> dict[str, list[list[Part]]]:
        """For each path, the names and types along every entity that it could mean."""
        segments = {path: read_path(path) for path in paths}
        names = _Names.of(p.name for path in segments.values() for parts in path for p in parts)
        finder = _Finder(self._view, names, exact=True)
        found = {path: finder.by_path(readings) for path, readings in segments.items()}
        if missing := [path for path, ids in found.items() if not len(ids)]:
            past, redirects = (
                _Finder(self._view.with_vanished(), names, exact=True),
                Redirects.standing(),
            )
            for path in missing if len(redirects.rows) else ():
                renamed = redirects.follow(past.by_path(segments[path]))
                found[path] = renamed[self._view.named[renamed]]
        infos = iter(describe(self._view, np.concatenate([ints(), *found.values()])))
        return {path: [next(infos).chain for _ in ids] for path, ids in found.items()}


@dataclass(frozen=True)
class _Names:
    exact: dict[str, int]
    folded: dict[str, list[int]]

    @classmethod
    def of(cls, wanted: Iterable[str]) -> "_Names":
        exact, folded = texts_like(Text.Kind.NAME, wanted), defaultdict(list)
        for value, text_id in exact.items():
            folded[value.casefold()].append(text_id)
        return cls(exact, folded)


@dataclass(frozen=True)
class _Finder:
    view: View
    names: _Names
    exact: bool

    def by_path(self, segments: list[list[Part]]) -> Ints:
        found = ints([0] if segments else [])
        for readings in segments:
            children = self.view.state.tree.children.of(found)
            children = children[self.view.named[children]]
            for part in readings:
                found = children[self._is_named(children, part.name)]
                if part.type is not None:
                    found = found[[self._has_type(entity, part.type) for entity in found]]
                if len(found):
                    break
        return found

    def by_tail(self, pieces: list[str]) -> Ints:
        """A name may hold dots itself, so every way of grouping the pieces is tried."""
        found = [ints()]
        for start in range(len(pieces)):
            by_name = postings_of(self.view.snapshot).entities_by_name
            texts = ints(self._ids(".".join(pieces[start:])))
            named = by_name.of(texts[texts < len(by_name.offsets) - 1])
            named = named[self.view.named[named]]
            found.append(self._below(pieces[:start], named, named))
        return np.unique(np.concatenate(found))

    def _below(self, pieces: list[str], entities: Ints, tops: Ints) -> Ints:
        """Those of `entities` where `pieces` spell the names just above `tops`."""
        if not pieces or not len(entities):
            return entities
        parents, found = self.view.state.tree.parent[tops], []
        for start in range(len(pieces)):
            fits = self._is_named(parents, ".".join(pieces[start:]))
            found.append(self._below(pieces[:start], entities[fits], parents[fits]))
        return np.concatenate(found)

    def _ids(self, name: str) -> list[int]:
        if not self.exact:
            return self.names.folded.get(name.casefold(), [])
        return [self.names.exact[name]] if name in self.names.exact else []

    def _is_named(self, entities: Ints, name: str) -> Ints:
        names = self.view.state.ledger.entities.name[entities]
        fits = np.zeros(len(entities), np.bool_)
        for text_id in self._ids(name):
            fits |= names == text_id
        return fits

    def _has_type(self, entity: int, wanted: str) -> bool:
        actual = self.view.snapshot.type_names[self.view.state.type[entity]]
        return actual == wanted if self.exact else actual.casefold() == wanted.casefold()


def _near(view: View, typed: str) -> list[EntityInfo]:
    from rapidfuzz import fuzz, process

    is_path = typed.startswith("/")
    parts = [readings[-1].name for readings in read_path(typed)] if is_path else typed.split(".")
    wanted = [part.casefold()[:200] for part in parts]
    name_of = view.state.ledger.entities.name
    names = dict(Text.objects.filter(kind=Text.Kind.NAME).values_list("id", "value"))
    close = process.extract(
        wanted[-1], names, scorer=fuzz.ratio, processor=str.casefold, limit=20, score_cutoff=60
    )
    entities = np.flatnonzero(np.isin(name_of, [text_id for *_, text_id in close]) & view.named)

    # The names above count too, so that `custmers.email` suggests the right table's column.
    likeness, above = np.zeros(len(entities)), entities
    for part in reversed(wanted):
        distinct, place = np.unique(name_of[above], return_inverse=True)
        scores = [fuzz.ratio(part, names.get(text, "").casefold()) for text in distinct.tolist()]
        likeness += np.array(scores)[place]
        above = view.state.tree.parent[above]
    best = np.lexsort((view.state.role[entities], -likeness))[:_MOST_SUGGESTED]
    return describe(view, entities[best])
