"""Random migrations of one to four statements."""

from copy import deepcopy
from dataclasses import replace
from itertools import count

from tests.judges.databases import POSTGRES
from tests.judges.verdicts import column_changes, other_changes, table_changes
from tests.judges.verdicts.model import Estate

_MOST_STATEMENTS = 4
_FORMS = column_changes.FORMS | table_changes.FORMS | other_changes.FORMS


def generate_migration(seed, original):
    """A list of changes. Each sees the estate as the ones before it left it."""
    estate = Estate(seed, original.dialect)
    estate.relations = deepcopy(original.relations)
    estate.routines = list(original.routines)
    estate.sequences = list(original.sequences)
    estate.marks = count(500)
    estate.numbers = count(100)
    wanted = estate.form({1: 6, 2: 2.5, 3: 1, 4: 0.5})
    changes = []
    table = estate.pick(estate.tables)
    while len(changes) < wanted and estate.tables:
        if table not in estate.tables or estate.chance(0.3):
            table = estate.pick(estate.tables)
        if change := estate.form(_FORMS)(estate, table):
            if len(statements_of([*changes, change])) > _MOST_STATEMENTS:
                break
            changes.append(_perhaps_in_a_block(estate, change))
    return changes


def _perhaps_in_a_block(estate, change):
    if not estate.speaks(POSTGRES) or not estate.chance(0.05):
        return change
    body = "".join(f"{statement}; " for statement in change.statements)
    if estate.chance(0.5):
        body = f"IF current_date > '2000-01-01' THEN {body}END IF; "
    return replace(change, statements=[f"DO $block$ BEGIN {body}END $block$"])


def statements_of(changes):
    return [statement for change in changes for statement in change.statements]
