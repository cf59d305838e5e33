"""Paths that stand where a node's id could: to a node of this input, or to a stored one."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import pyarrow as pa

from catalog.arrays import NO_ROW
from catalog.paths import Part, read_path
from lineage.formats.base import Lookup

Chain = tuple[Part, ...]  # the names and types from a provider down


class PathReferences:
    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._tables: list[pa.Table] = []

    def know(self, entities: pa.Table) -> None:
        self._tables.append(entities)

    def find(self, paths: Iterable[str]) -> dict[str, list[Chain]]:
        """Every node that each path could mean."""
        found = {path: self._in_input(path) for path in paths}
        if elsewhere := [path for path, chains in found.items() if not chains]:
            for path, chains in self._lookup(elsewhere).items():
                found[path] = [self._retyped(chain) for chain in chains]
        return found

    def _in_input(self, path: str) -> list[Chain]:
        chains: dict[Chain, list[tuple[int, int]]] = {(): self._roots}
        for readings in read_path(path):
            chains = next(filter(None, (self._step(chains, part) for part in readings)), {})
        return list(chains)

    def _step(
        self, chains: dict[Chain, list[tuple[int, int]]], part: Part
    ) -> dict[Chain, list[tuple[int, int]]]:
        """One node may have a row in several tables, so each chain keeps all its rows."""
        longer = defaultdict(list)
        for chain, places in chains.items():
            for table, parent in places:
                for row, type_name in self._children.get((table, parent, part.name), ()):
                    if part.type in (None, type_name):
                        longer[*chain, Part(part.name, type_name)].append((table, row))
        return longer

    def _retyped(self, stored: list[Part]) -> Chain:
        """If the input gives a stored ancestor a new type, that is still the same node."""
        chains: dict[Chain, list[tuple[int, int]]] = {(): self._roots}
        known: Chain = ()
        for part in stored:
            chains = self._step(chains, part) or self._step(chains, Part(part.name))
            if len(chains) != 1:
                break
            known = next(iter(chains))
        return (*known, *stored[len(known) :])

    @cached_property
    def _roots(self) -> list[tuple[int, int]]:
        return [(table, NO_ROW) for table in range(len(self._tables))]

    @cached_property
    def _children(self) -> dict[tuple[int, int, str], list[tuple[int, str]]]:
        children = defaultdict(list)
        for place, table in enumerate(self._tables):
            columns = (table[name].to_pylist() for name in ("parent", "name", "type"))
            for row, (parent, name, type_name) in enumerate(zip(*columns, strict=True)):
                children[place, parent, name].append((row, type_name))
        return children
