"""What a migration really does: run the loads and read everything, without it and with it."""

import re
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from tests.judges.databases import RefusalError
from tests.judges.verdicts.migrations import statements_of
from tests.judges.verdicts.model import MARK

REFUSED = "the migration fails"
FAILS = "a load or a view fails"
MISPLACED = "a value is in another column"
LOST = "something that the migration does not name is gone"
CHANGED = "others get other rows"

_QUERY = re.compile(r"SELECT|WITH|TABLE|FROM")


@dataclass(frozen=True)
class Harm:
    kind: str
    detail: str


class Judge:
    """A database that holds one estate. Raises RefusalError if the estate itself does not work."""

    def __init__(self, database, scripts):
        self._database = database
        self._scripts = scripts
        setup = []
        for script in scripts:
            if not script.is_load:
                setup += [*script.statements, *filter(None, [script.rows])]
        database.hold(setup)
        database.reset()
        self._attachments = database.attachments()
        self._before = self._observe(meant=())

    def harm_of(self, changes):
        """The harm that the changes do, or None."""
        database = self._database
        statements = statements_of(changes)
        meant = {name for change in changes for name in change.meant}
        database.reset()
        try:
            for statement in statements:
                database.run(statement)
        except RefusalError as error:
            return Harm(REFUSED, str(error))
        database.forget_plans()
        try:
            after = self._observe(meant)
        except RefusalError as error:
            return Harm(FAILS, str(error))
        if any("CASCADE" in statement for statement in statements) and (lost := self._lost(meant)):
            return Harm(LOST, ", ".join(lost))
        harms = [_difference(name, self._before[name], after[name], meant) for name in after]
        return min(filter(None, harms), key=lambda harm: harm.kind != MISPLACED, default=None)

    def _observe(self, meant):
        """Run the loads. Return each report's, table's and view's cells by the column's name."""
        results = {}
        for script in self._scripts:
            for statement in script.statements if script.is_load else ():
                result = self._database.run(statement)
                if _QUERY.match(statement):
                    results[script.name] = result
        for script in self._scripts:
            if script.shows and script.shows not in meant:
                results[script.shows] = self._database.run(f"SELECT * FROM {script.shows}")
        return {name: _by_column(*result) for name, result in results.items()}

    def _lost(self, meant):
        gone = self._attachments - self._database.attachments() - meant
        return sorted(name for name in gone if name.partition(".")[0] not in meant)


def _by_column(names, rows):
    """Leaves out a name that the result has twice."""
    return {
        name: [_plain(row[position]) for row in rows]
        for position, name in enumerate(names)
        if names.count(name) == 1
    }


def _plain(cell):
    """The same for 7, 7.00 and '7', so that a change of type alone is no difference."""
    if isinstance(cell, Decimal | float):
        return str(int(cell))
    return None if cell is None else str(cell).removesuffix(".00")


def _marks(cells):
    numbers = (int(cell.lstrip("t")) for cell in cells if cell and cell.lstrip("t").isdigit())
    return {number // MARK for number in numbers} - {0}


def _difference(name, before, after, meant):
    """Compare the columns that both have: a copy made with `*` may gain and lose columns."""
    shared = [column for column in before if column in after and f"{name}.{column}" not in meant]
    rows_before = Counter(zip(*(before[column] for column in shared), strict=True))
    rows_after = Counter(zip(*(after[column] for column in shared), strict=True))
    if rows_before == rows_after:
        return None
    if f"{name}.*" in meant or "*" in meant:
        return None
    for column in shared:
        if _marks(after[column]) - _marks(before[column]):
            return Harm(MISPLACED, f"{name}.{column} had {before[column]}, has {after[column]}")
    return Harm(CHANGED, f"{name} {shared} had {list(rows_before)}, has {list(rows_after)}")
