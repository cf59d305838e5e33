"""Which table a name in SQL means: one that the scripts made, one in the catalog, or a new one."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from catalog.vocabulary import Role
from lineage.formats.resolver import EntityNode, EntityResolver
from lineage.formats.sql.dialects import Name, Qualified, Rules, is_alike
from lineage.formats.sql.model import Column, Table

SearchPath = tuple[Qualified, ...]


def ends_alike(one: Qualified, other: Qualified) -> bool:
    """`db.sales.orders` and `sales.orders` may be one table."""
    return all(is_alike(a, b) for a, b in zip(reversed(one), reversed(other), strict=False))


@dataclass(frozen=True)
class Home:
    """Where new tables go, and where stored ones are sought first."""

    resolver: EntityResolver
    provider: EntityNode
    is_chosen: bool = False  # then nothing outside it is used


class Warehouse:
    def __init__(self, rules: Rules, home: Home | None = None, schema: Qualified = ()) -> None:
        self.rules, self._home, self._schema = rules, home, schema
        self._by_name: dict[str, list[Table]] = defaultdict(list)
        self._stored: dict[str, list[EntityNode]] = {}
        self._adopted: dict[EntityNode, Table] = {}

    @property
    def tables(self) -> list[Table]:
        return [table for alike in self._by_name.values() for table in alike]

    def add(self, table: Table) -> Table:
        self._by_name[table.parts[-1].text.casefold()].append(table)
        return table

    def rename(self, table: Table, parts: Qualified) -> None:
        self._by_name[table.parts[-1].text.casefold()].remove(table)
        if displaced := self._exactly(parts):
            self._by_name[parts[-1].text.casefold()].remove(displaced)
            displaced.is_dropped = True
        table.parts, table.place, table.is_declared = parts, None, True
        for column in table.columns:
            column.place, column.is_declared = None, True
        self.add(table)

    def meanings(self, parts: Qualified, path: SearchPath) -> list[Qualified]:
        """The full names to try, in order."""
        default = (self.rules.stored(self.rules.default_schema),) * bool(self.rules.default_schema)
        schemas = [(*self._schema[:-1], *s) if len(s) == 1 else s for s in path]
        schemas = schemas or [self._schema or default]
        if len(parts) == 1:
            return [(*schema, *parts) for schema in schemas]
        return [(*schemas[0][:-1], *parts) if len(parts) == 2 else parts]

    def may_guess(self, parts: Qualified, path: SearchPath) -> bool:
        """With no schema set, a bare name means the only table of that name."""
        return len(parts) == 1 and not path and not self._schema

    def find(
        self, parts: Qualified, path: SearchPath, others: Collection[Qualified] = ()
    ) -> Table | None:
        """`others` are the statement's qualified names, which a bare one is not guessed to mean."""
        for full in self.meanings(parts, path):
            if found := self.fitting(full):
                return found[0] if len(found) == 1 else None
        found = self.fitting(parts) if self.may_guess(parts, path) else []
        is_only = len(found) == 1 and not any(ends_alike(found[0].parts, o) for o in others)
        return found[0] if is_only else None

    def mention(self, parts: Qualified, path: SearchPath) -> Table:
        full = self.meanings(parts, path)[0]
        return self._exactly(full) or self.add(Table(full))

    def define(self, parts: Qualified, path: SearchPath) -> Table:
        """The table that a CREATE of that name makes, or makes anew."""
        full = self.meanings(parts, path)[0]
        if table := self._exactly(full):
            return table
        stored = [table for table in self._in_catalog(full) if self._is_at_home(table)]
        return stored[0] if len(stored) == 1 else self.add(Table(full))

    def fitting(self, full: Qualified) -> list[Table]:
        own = [t for t in self._by_name[full[-1].text.casefold()] if not t.is_dropped]
        own = _closest(full, [t for t in own if t.is_declared or t.place not in self._adopted])
        return [t for t in own if t.is_declared] or self._in_catalog(full) or own

    def stored_schemas(self, parts: Qualified) -> list[EntityNode]:
        found = self._stored_named(parts[-1], Role.CONTAINER)
        named = ((place, self._parts_of(place)) for place in found if place.parent)
        fitting = [p for p, full in named if len(full) >= len(parts) and ends_alike(full, parts)]
        exact = [p for p in fitting if self._parts_of(p)[-1].key == parts[-1].key]
        return exact or fitting

    def _exactly(self, full: Qualified) -> Table | None:
        alike = self._by_name[full[-1].text.casefold()]
        return next((table for table in alike if _keys(table.parts) == _keys(full)), None)

    def _in_catalog(self, full: Qualified) -> list[Table]:
        places = self._stored_named(full[-1], Role.DATASET)
        tables = (self._adopt(p) for p in places if ends_alike(self._parts_of(p), full))
        found = [t for t in tables if t.place and not t.is_dropped]
        at_home = [table for table in found if self._is_at_home(table)]
        if at_home or (self._home and self._home.is_chosen):
            return _closest(full, at_home)
        return _closest(full, [table for table in found if len(table.parts) >= len(full)])

    def _is_at_home(self, table: Table) -> bool:
        return bool(self._home and table.place and table.place.lies_in(self._home.provider))

    def _stored_named(self, name: Name, role: Role) -> list[EntityNode]:
        folded = name.text.casefold()
        if folded not in self._stored:
            self._stored[folded] = self._home.resolver.stored_named(name.text) if self._home else []
        return [place for place in self._stored[folded] if place.role == role]

    def _parts_of(self, place: EntityNode) -> Qualified:
        return tuple(map(self.rules.stored, place.parts[1:]))

    def _adopt(self, place: EntityNode) -> Table:
        if place not in self._adopted and self._home:
            table = self._adopted[place] = self.add(Table(self._parts_of(place), place, place.type))
            for child in self._home.resolver.columns(place):
                name = self.rules.stored(child.name)
                table.known.setdefault(name.key, Column(table, name, child))
            table.is_closed = place.is_declared and bool(table.known)
        return self._adopted[place]


def _keys(parts: Qualified) -> list[str]:
    return [part.key for part in parts]


def _closest(full: Qualified, tables: Iterable[Table]) -> list[Table]:
    """The same spelling beats another letter case, and a whole name beats a tail."""

    def closeness(table: Table) -> tuple[bool, bool]:
        shared = min(len(full), len(table.parts))
        return _keys(table.parts[-shared:]) == _keys(full[-shared:]), len(table.parts) == len(full)

    fitting = [table for table in tables if ends_alike(table.parts, full)]
    best = max(map(closeness, fitting), default=None)
    return [table for table in fitting if closeness(table) == best]
