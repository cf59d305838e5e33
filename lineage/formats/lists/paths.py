"""Rows that name entities by their paths."""

import re

from catalog import limits
from catalog.batch import TagRow
from catalog.errors import HeadwaterError, quoted
from catalog.paths import read_path
from catalog.vocabulary import OWNER, EdgeKind, Role
from lineage.formats.base import ListedRow, ReadContext
from lineage.formats.dataworks import ids
from lineage.formats.resolver import EntityNode
from lineage.formats.tree_batch import TreeBatchBuilder

Cells = dict[str, str]
_KINDS = {kind.name: kind for kind in EdgeKind} | {"INDIRECT": EdgeKind.FILTER}
_SEPARATORS = re.compile(r"\s*[;,\n]\s*")


class PathRows:
    def __init__(self, batch: TreeBatchBuilder, reading: ReadContext) -> None:
        self._batch, self._reading, self._resolver = batch, reading, reading.resolver
        self._found: dict[str, EntityNode] = {"": self._resolver.root}
        self._roles: dict[str, Role] = {}

    def add_entity(self, cells: Cells, row: ListedRow) -> None:
        """With a type it declares the entity. Without, it only curates one that exists."""
        row.subject = path = required(cells, "path")
        type_name, tags, owners = (cells.pop(name, "") for name in ("type", "tags", OWNER))
        known = None if type_name else self.find(path)
        said = {name: [text] for name, text in cells.items()}
        if cells and (validator := self._reading.validator):
            said = validator.own(known.type if known else type_name, dict(cells))
        if owners:
            said[OWNER] = list(filter(None, re.split(r"\s*[;\n]\s*", owners)))
        place = known or self._make(path, type_name)
        if known:
            self._batch.builder.describe(self._batch.refer(place), said)
        else:
            self._batch.declare(place, said)
        row.entities = (self._batch.refer(place),)
        self._batch.builder.tags += (
            TagRow(row.entities[0], tag) for tag in _SEPARATORS.split(tags) if tag
        )

    def add_edge(self, cells: Cells, row: ListedRow) -> None:
        names = required(cells, "from"), required(cells, "to")
        row.subject = " > ".join(names)
        kind, via = _KINDS.get(cells.pop("kind", "DIRECT").upper()), cells.pop("via", "")
        if kind is None:
            raise HeadwaterError(
                f"The kind is none of {', '.join(kind.name for kind in EdgeKind)}."
            )
        start, end = map(self.find, names)
        process = self._process(via) if via else None
        self._batch.edge(start, end, kind, cells, via=process)
        row.edge = self._batch.refer(start), self._batch.refer(end)

    def find(self, name: str) -> EntityNode:
        """By its path, a DataWorks id or a dotted tail."""
        if name not in self._found:
            found = self._by_path(name) if name[0] == "/" else self._by_tail(name)
            if found is None:
                raise HeadwaterError(
                    f"{quoted(name)} is not found. To make it, list it with a type."
                )
            self._found[name] = found
        return self._found[name]

    def _by_path(self, path: str) -> EntityNode | None:
        above, _, name = path.rpartition("/")
        if "\\" in path or "[" in path or not name:
            return self._by_escaped_path(path)
        if above not in self._found and (parent := self._by_path(above)):
            self._found[above] = parent
        return self._resolver.at([name], below=self._found[above]) if above in self._found else None

    def _by_escaped_path(self, path: str) -> EntityNode | None:
        place: EntityNode | None = self._resolver.root
        for typed, *plain in read_path(path):
            alike = self._resolver.at([typed.name], below=place) if place else None
            fitting = (
                (
                    p
                    for p in [alike, *self._resolver.namesakes(alike)]
                    if typed.type in (None, p.type)
                )
                if alike
                else ()
            )
            place = next(iter(fitting), None) or (
                self._resolver.at([plain[0].name], below=place) if plain and place else None
            )
        return place

    def _by_tail(self, name: str) -> EntityNode | None:
        if ":" in name and (place := ids.find(self._resolver, name)):
            return place
        tail = f".{name.casefold()}"
        named = self._resolver.stored_named(name.rpartition(".")[2])
        found = [p for p in named if ".".join(["", *p.parts]).casefold().endswith(tail)]
        if len(found) > 1:
            raise HeadwaterError(f"{quoted(name)} matches {len(found):,} entities. Give its path.")
        return next(iter(found), None)

    def _make(self, path: str, type_name: str) -> EntityNode:
        is_plain = "\\" not in path
        parts = (
            path.strip("/").split("/") if is_plain else [part[-1].name for part in read_path(path)]
        )
        if path[0] != "/" or not all(map(str.strip, parts)) or len(parts) > limits.TREE_DEPTH:
            raise HeadwaterError(f"{quoted(path)} is no path such as /CRM/sales/customers.")
        if len(path.encode()) > limits.NAME_BYTES or len(type_name) > limits.TYPE_LENGTH:
            raise HeadwaterError("The path or the type is too long.")
        role = self._role_of(type_name)
        parent = self._found.get(path.rpartition("/")[0]) if is_plain else None
        if parent is None or len(parts) == 1:
            parent = self._resolver.at(parts[:1]) or self._resolver.provider(parts[0])
            if len(parts) == 1:
                return parent
            for depth, name in enumerate(parts[1:-1], 3):
                is_table = depth == len(parts) and role == Role.FIELD
                guess = ("Table", Role.DATASET) if is_table else ("Folder", Role.CONTAINER)
                parent = self._resolver.at([name], below=parent) or self._resolver.child(
                    parent, name, *guess, exact=True
                )
        place = self._found[path] = self._resolver.child(
            parent, parts[-1], type_name, role, exact=True
        )
        place.type = type_name
        return place

    def _role_of(self, type_name: str) -> Role:
        if type_name not in self._roles:
            validator = self._reading.validator
            self._roles[type_name] = validator.role_of(type_name) if validator else Role.DATASET
        return self._roles[type_name]

    def _process(self, name: str) -> EntityNode:
        """A bare name is a job that only this list knows."""
        if name[0] == "/":
            return self.find(name)
        job = self._resolver.child(
            self._resolver.provider(self._reading.source or "List"),
            name,
            "Job",
            Role.PROCESS,
            exact=True,
        )
        self._batch.declare(job)
        return job


def required(cells: Cells, name: str) -> str:
    if name not in cells:
        raise HeadwaterError(f"The cell {quoted(name)} is empty.")
    return cells.pop(name)
