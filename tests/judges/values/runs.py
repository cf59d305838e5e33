"""Runs a program in a real database, and sees which source columns reach which targets."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import product
from random import Random

from tests.judges.values.dialects import WRITERS
from tests.judges.values.model import TARGET_COLUMNS

_ROWS = (1, 2, 3)
_FILLINGS = 3  # of the sources, which lead a program down different branches


@dataclass
class Flows:
    """Pairs of a source's column and a target's, each as "table.column"."""

    reached: set[tuple[str, str]] = field(default_factory=set)
    direct: set[tuple[str, str]] = field(default_factory=set)  # the value itself arrives


def observed_flows(database, program):
    """Raises RefusalError if the program does not run."""
    rows_to_change = [
        f"INSERT INTO {target} VALUES (1, 'y', 'n'), (2, 'n', 'y')" for target in program.targets
    ]
    statements = WRITERS[database.dialect](program).statements()
    tables = len(program.sources) + len(program.targets)
    database.hold([*statements[:tables], *rows_to_change, *statements[tables:]])
    database.reset()

    flows = Flows()
    columns = [f"{table}.{name}" for table, names in program.sources.items() for name in names]
    for filling in range(_FILLINGS):
        random = Random(filling)
        flags = {cell: random.random() < 0.5 for cell in product(columns, _ROWS)}
        before = _run(database, program, flags)
        flows.direct |= _arrivals(before)
        for changed in columns:
            flipped = {cell: flag != (cell[0] == changed) for cell, flag in flags.items()}
            after = _run(database, program, flipped)
            flows.direct |= _arrivals(after)
            flows.reached |= {
                (changed, target) for target in {*before, *after} if before[target] != after[target]
            }
    flows.reached |= flows.direct
    return flows


def _run(database, program, flags):
    """The sorted values of each target column. A source's cell is its column's name and a flag."""
    statements = []
    for table, names in program.sources.items():
        rows = []
        for row in _ROWS:
            cells = (f"'<{table}.{name}>{'ny'[flags[f'{table}.{name}', row]]}'" for name in names)
            rows.append(f"({row}, {', '.join(cells)})")
        statements.append(f"INSERT INTO {table} VALUES {', '.join(rows)}")
    statements.append(f"CALL {program.routines[-1].name}()")
    selects = [f"SELECT '{target}', x, y FROM {target}" for target in program.targets]
    statements.append(" UNION ALL ".join(selects))

    values = defaultdict(list)
    for target, *cells in database.run_and_undo(statements)[1]:
        for name, cell in zip(TARGET_COLUMNS, cells, strict=True):
            if cell is not None:
                values[f"{target}.{name}"].append(cell)
    for cells in values.values():
        cells.sort()
    return values


def _arrivals(values):
    return {
        (source, target)
        for target, cells in values.items()
        for source in re.findall(r"<(.*?)>", "".join(cells))
    }
