"""The names that code declares, and what its variables and temporary tables hold at one point."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from lineage.formats.sql.dialects import Name
from lineage.formats.sql.model import Relation, Table
from lineage.formats.sql.routines.contents import NOTHING, UNSET, joined, origins_of
from lineage.formats.sql.routines.syntax import form


@dataclass(eq=False)
class Variable:
    """A variable, a parameter or a cursor."""

    name: Name
    shape: Relation = NOTHING  # the fields of its declared type, if it has any
    is_number: bool = False  # so in a string that is run it can be nothing but a value
    is_scalar: bool = False  # its type is built in, and so has no fields
    is_cursor: bool = False  # what it holds is taken by position
    is_rows: bool = False  # it can stand in FROM
    cursor: form.Cursor | None = None  # the declaration of a cursor that has its own query
    names: "Names | None" = None  # those that this query can use
    shared: Relation | None = None  # of a package or a session: stands for all that is ever put in
    table: Table | None = None  # of a trigger's NEW, which is written by assigning to it
    keys: "Variable | None" = None  # of an associative array: holds what its subscripts have been

    @property
    def initial(self) -> Relation:
        return self.shared or (self.shape if self.shape.columns else UNSET)


@dataclass(eq=False)
class LocalRoutine:
    """A routine that is declared within another, whose variables it can use."""

    form: form.Routine
    names: "Names"
    is_called: bool = False


@dataclass(eq=False)
class Names:
    """What one block, routine or package declares. Each dictionary is keyed by `Name.key`."""

    outer: "Names | None" = None
    label: Name | None = None  # by which its variables can be qualified
    variables: dict[str, Variable] = field(default_factory=dict)
    types: dict[str, Relation] = field(default_factory=dict)
    routines: dict[str, list[LocalRoutine]] = field(default_factory=dict)

    def outward(self) -> Iterator["Names"]:
        names: Names | None = self
        while names:
            yield names
            names = names.outer

    def variable(self, name: Name) -> Variable | None:
        return next(
            (each.variables[name.key] for each in self.outward() if name.key in each.variables),
            None,
        )

    def type(self, name: Name) -> Relation | None:
        return next(
            (each.types[name.key] for each in self.outward() if name.key in each.types), None
        )

    def routines_named(self, name: Name) -> list[LocalRoutine]:
        return next(
            (each.routines[name.key] for each in self.outward() if name.key in each.routines), []
        )


@dataclass
class State:
    """What holds at one point of the code. Contents and tables are replaced, never changed."""

    contents: dict[Variable, Relation] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    is_reachable: bool = True

    def copy(self) -> "State":
        return State(dict(self.contents), dict(self.tables), self.is_reachable)

    def become(self, other: "State") -> None:
        """Take over another state. Statements hold on to `tables`, so that stays one object."""
        tables = dict(other.tables)
        self.contents = dict(other.contents)
        self.tables.clear()
        self.tables.update(tables)
        self.is_reachable = other.is_reachable

    def join(self, other: "State | None") -> bool:
        """Also hold what another path to this point holds. Return whether any origin is new.

        A variable that only the other path has declared does not count as new.
        """
        if other is None or not other.is_reachable:
            return False
        if not self.is_reachable:
            self.become(other)
            return True
        has_grown = False
        for variable in [*other.contents, *self._shared_and_not_in(other)]:
            mine = self.contents.get(variable, variable.shared)
            theirs = other.contents.get(variable) or variable.initial
            if mine is not theirs:
                self.contents[variable] = joined(mine, theirs, by_position=variable.is_cursor)
                if mine and not has_grown:
                    has_grown = origins_of(mine) != origins_of(self.contents[variable])
        for key, table in other.tables.items():
            has_grown |= key not in self.tables
            own = self.tables.setdefault(key, table)
            if own is not table:
                rows = joined(own.as_relation(), table.as_relation())
                self.tables[key] = Table.temporary(own.parts, rows)
                has_grown = has_grown or origins_of(rows) != origins_of(own.as_relation())
        return has_grown

    def _shared_and_not_in(self, other: "State") -> list[Variable]:
        return [each for each in self.contents.keys() - other.contents.keys() if each.shared]


def joined_states(one: State | None, other: State) -> State:
    """Add a state to those that have come to one point before, if any have."""
    if one is None:
        return other.copy()
    one.join(other)
    return one
