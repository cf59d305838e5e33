"""Finding the entity that someone means by a path or a dotted tail."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints, ints
from catalog.database.texts import texts_like
from catalog.entity import EntityInfo
from catalog.errors import HeadwaterError, NotFoundError, quoted
from catalog.models import Text
from catalog.paths import Part, read_path, write_part
from catalog.read.entities import describe
from catalog.read.gate import Gate
from catalog.snapshot.postings import postings_of
from catalog.snapshot.redirects import Redirects, follow_redirects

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


def resolve(gate: Gate, typed: str, *, or_vanished: bool = False) -> int:
    """A name from before a rename still works."""
    found = _matches_loosely(gate, typed)
    if not len(found):
        past = gate.with_vanished()
        found = np.unique(follow_redirects(_matches_loosely(past, typed), gate.revision))
        if or_vanished and not gate.named[found].any():
            gate = past
        found = found[gate.named[found]]
    if len(found) == 1:
        return int(found[0])
    if len(found):
        listed = found[np.argsort(gate.state.role[found], kind="stable")][:_MOST_LISTED]
        raise AmbiguousNameError(typed, describe(gate, listed), len(found))
    raise UnknownNameError(typed, _near(gate, typed))


def provider_named(gate: Gate, name: str) -> int:
    is_path = name.startswith("/")
    return resolve(gate, name if is_path else write_part(name, None, set()))


def current_id(gate: Gate, entity: int) -> int:
    """The id itself, or that of what it was renamed to."""
    if 0 < entity < len(gate.named) and not gate.named[entity]:
        entity = int(follow_redirects(ints([entity]), gate.revision)[0])
    return gate.require(entity)


def _matches_loosely(gate: Gate, typed: str) -> Ints:
    found = matches(gate, typed)
    return found if len(found) else matches(gate, typed.strip())


def matches(gate: Gate, typed: str) -> Ints:
    """The exact matches if there are any, else those in another letter case."""
    segments = read_path(typed) if "/" in typed else []
    pieces = typed.split(".", _MOST_DOTS)
    spans = (".".join(pieces[i:j]) for j in range(len(pieces) + 1) for i in range(j))
    names = _Names.of([*spans, *(part.name for readings in segments for part in readings)])
    for exact in (True, False):
        finder = _Finder(gate, names, exact)
        if len(found := finder.by_path(segments)) or len(found := finder.by_tail(pieces)):
            return found
    return ints()


class PathLookup:
    """Finds the paths that a file refers to. Letter case must match."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    def __call__(self, paths: Iterable[str]) -> dict[str, list[list[Part]]]:
        """For each path, the names and types along every entity that it could mean."""
        segments = {path: read_path(path) for path in paths}
        names = _Names.of(p.name for path in segments.values() for parts in path for p in parts)
        finder = _Finder(self._gate, names, exact=True)
        found = {path: finder.by_path(readings) for path, readings in segments.items()}
        if missing := [path for path, ids in found.items() if not len(ids)]:
            past, redirects = (
                _Finder(self._gate.with_vanished(), names, exact=True),
                Redirects.load(),
            )
            for path in missing if len(redirects.rows) else ():
                renamed = redirects.follow(past.by_path(segments[path]))
                found[path] = renamed[self._gate.named[renamed]]
        infos = iter(describe(self._gate, np.concatenate([ints(), *found.values()])))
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
    gate: Gate
    names: _Names
    exact: bool

    def by_path(self, segments: list[list[Part]]) -> Ints:
        found = ints([0] if segments else [])
        for readings in segments:
            children = self.gate.state.tree.children.of(found)
            children = children[self.gate.named[children]]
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
            by_name = postings_of(self.gate.snapshot).entities_by_name
            texts = ints(self._ids(".".join(pieces[start:])))
            named = by_name.of(texts[texts < len(by_name.offsets) - 1])
            named = named[self.gate.named[named]]
            found.append(self._below(pieces[:start], named, named))
        return np.unique(np.concatenate(found))

    def _below(self, pieces: list[str], entities: Ints, tops: Ints) -> Ints:
        """Those of `entities` where `pieces` spell the names just above `tops`."""
        if not pieces or not len(entities):
            return entities
        parents, found = self.gate.state.tree.parent[tops], []
        for start in range(len(pieces)):
            fits = self._is_named(parents, ".".join(pieces[start:]))
            found.append(self._below(pieces[:start], entities[fits], parents[fits]))
        return np.concatenate(found)

    def _ids(self, name: str) -> list[int]:
        if not self.exact:
            return self.names.folded.get(name.casefold(), [])
        return [self.names.exact[name]] if name in self.names.exact else []

    def _is_named(self, entities: Ints, name: str) -> Ints:
        names = self.gate.state.rows.entities.name[entities]
        fits = np.zeros(len(entities), np.bool_)
        for text_id in self._ids(name):
            fits |= names == text_id
        return fits

    def _has_type(self, entity: int, wanted: str) -> bool:
        actual = self.gate.snapshot.type_names[self.gate.state.type[entity]]
        return actual == wanted if self.exact else actual.casefold() == wanted.casefold()


def _near(gate: Gate, typed: str) -> list[EntityInfo]:
    from rapidfuzz import fuzz, process

    is_path = typed.startswith("/")
    parts = [readings[-1].name for readings in read_path(typed)] if is_path else typed.split(".")
    wanted = [part.casefold()[:200] for part in parts]
    name_of = gate.state.rows.entities.name
    names = dict(Text.objects.filter(kind=Text.Kind.NAME).values_list("id", "value"))
    close = process.extract(
        wanted[-1], names, scorer=fuzz.ratio, processor=str.casefold, limit=20, score_cutoff=60
    )
    entities = np.flatnonzero(np.isin(name_of, [text_id for *_, text_id in close]) & gate.named)

    # The names above count too, so that `custmers.email` suggests the right table's column.
    likeness, above = np.zeros(len(entities)), entities
    for part in reversed(wanted):
        distinct, place = np.unique(name_of[above], return_inverse=True)
        scores = [fuzz.ratio(part, names.get(text, "").casefold()) for text in distinct.tolist()]
        likeness += np.array(scores)[place]
        above = gate.state.tree.parent[above]
    best = np.lexsort((gate.state.role[entities], -likeness))[:_MOST_SUGGESTED]
    return describe(gate, entities[best])
