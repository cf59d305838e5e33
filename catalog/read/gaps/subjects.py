"""Says what each of some gaps concerns, as far as one user may see."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import Groups, Ints, distinct_rows, rows_among
from catalog.entity import EntityInfo
from catalog.read.entities import describe_by_id
from catalog.read.gaps.index import Concerns, gap_index_of
from catalog.read.gate import Gate


@dataclass(frozen=True)
class Subject:
    entity: EntityInfo
    is_whole: bool  # the gap concerns all below it too

    @property
    def label(self) -> str:
        """Such as `orders.total`, or `orders.*` for a dataset with all its columns."""
        has_columns = self.is_whole and self.entity.role == "dataset"
        return f"{self.entity.label}.*" if has_columns else self.entity.label


@dataclass(frozen=True)
class Subjects:
    """What one gap concerns. A dataset is left out where one of its columns stands for it."""

    first: list[Subject]
    total: int  # of those that the user may see
    hidden: int

    @property
    def more(self) -> int:
        return self.total - len(self.first)


def subjects_of(gate: Gate, rows: Ints, most: int) -> list[Subjects]:
    """The subjects of each of these rows of the index. At most `most` of each are described."""
    distinct, position_of_row = np.unique(rows, return_inverse=True)
    index = gap_index_of(gate.snapshot)
    wholes = _of_gaps(index.wholes, distinct)
    named = _without_implied(gate, _of_gaps(index.entities, distinct), wholes)
    both = Concerns.joined([wholes, named])
    is_whole = np.arange(len(both)) < len(wholes)

    is_visible = gate.visible[both.entity]
    hidden = np.bincount(both.gap[~is_visible], minlength=len(distinct)).tolist()
    visible = both[is_visible]
    groups = Groups.by(visible.gap, len(distinct))
    totals = np.diff(groups.offsets).tolist()
    rank = np.arange(len(visible)) - groups.offsets[visible.gap[groups.rows]]
    shown = groups.rows[rank < most]

    known = describe_by_id(gate, visible.entity[shown])
    first: list[list[Subject]] = [[] for _ in distinct]
    columns = (visible.gap[shown], visible.entity[shown], is_whole[is_visible][shown])
    for gap, entity, whole in zip(*(column.tolist() for column in columns), strict=True):
        first[gap].append(Subject(known[entity], whole))
    subjects = list(map(Subjects, first, totals, hidden))
    return [subjects[position] for position in position_of_row.tolist()]


def _of_gaps(concerns: Concerns, rows: Ints) -> Concerns:
    """The distinct concerns of these rows, with each gap numbered by its position among them."""
    concerns = concerns[np.isin(concerns.gap, rows)]
    first, _ = distinct_rows(concerns.gap, concerns.entity)
    return Concerns(np.searchsorted(rows, concerns.gap[first]), concerns.entity[first])


def _without_implied(gate: Gate, named: Concerns, wholes: Concerns) -> Concerns:
    """Leave out what lies in a whole, and each dataset of which a column is named."""
    datasets = gate.state.rolls_up_to[named.entity]
    is_column = datasets != named.entity
    of_wholes = [wholes.gap, wholes.entity]
    is_implied = rows_among([named.gap, named.entity], of_wholes)
    is_implied |= rows_among([named.gap, datasets], of_wholes)
    is_implied |= rows_among([named.gap, named.entity], [named.gap[is_column], datasets[is_column]])
    return named[~is_implied]
