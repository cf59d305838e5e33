"""Random migrations of one to four statements."""

from copy import deepcopy
from itertools import count

from tests.judges.verdicts import column_changes, table_changes
from tests.judges.verdicts.model import Estate

_MOST_STATEMENTS = 4
_FORMS = column_changes.FORMS | table_changes.FORMS


def generate_migration(seed, original):
    """A list of changes. Each sees the estate as the ones before it left it."""
    estate = Estate(seed, original.dialect)
    estate.relations = deepcopy(original.relations)
    estate.functions = list(original.functions)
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
            changes.append(change)
    return changes


def statements_of(changes):
    return [statement for change in changes for statement in change.statements]
