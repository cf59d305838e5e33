"""Brings a job's list of gaps up to date from a window of its observations: see `increments`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Self

import numpy as np

from catalog.gaps import Gap
from catalog.models import Source
from catalog.snapshot.loader import load_snapshot
from catalog.vocabulary import Role
from lineage.formats.runs.observations import DatasetRef
from lineage.runs.job_lineage import JobLineage, is_about_all_edges


@dataclass(frozen=True)
class _Gaps:
    stated: set[str]  # by runs
    derived: set[str]  # the one for all incomplete edges, if the job has it
    states_any_of_edges: bool

    @classmethod
    def of(cls, encoded: list[str]) -> Self:
        gaps = {text: Gap.decode(text) for text in encoded}
        derived = {text for text, gap in gaps.items() if is_about_all_edges(gap)}
        stated = set(gaps) - derived
        return cls(stated, derived, any(gaps[text].is_about_edges for text in stated))


def gaps_after(
    claimed: list[str],
    sums: list[JobLineage],
    private: set[DatasetRef],
    has_other_incomplete_edges: Callable[[], bool],
) -> list[str] | None:
    """All the job's gaps, or None if observations outside the window may decide.

    `sums` are those of the anchors, of the window before the events, and of the window after.
    """
    base, before, after = (_Gaps.of(each.gaps) for each in sums)
    if before == after:
        return claimed
    # These two facts decide whether a job with incomplete edges gets the derived gap.
    if len({(bool(each.stated), each.states_any_of_edges) for each in (base, before, after)}) > 1:
        return None
    gone = before.stated - after.stated
    # No other run can have the same gap if it names a private dataset.
    if not all(any(ref.name in Gap.decode(gap).reason for ref in private) for gap in gone):
        return None
    gaps = (set(claimed) - gone) | after.stated
    if before.derived == after.derived:
        return sorted(gaps)

    whole = _Gaps.of(claimed)
    if whole.states_any_of_edges or whole.derived == after.derived:
        return sorted(gaps)
    if whole.derived != before.derived:
        return None
    if whole.derived and has_other_incomplete_edges():
        # The gap stays. Its key may cover more edges than are left, until all is added up anew.
        return None if after.derived else sorted(gaps)
    return sorted((gaps - before.derived) | after.derived)


def has_incomplete_edges(source: str, but_at: Collection[int]) -> bool:
    """Whether the source claims a table-level edge that is not complete, except at these ends."""
    state = load_snapshot().state
    edges = state.rows.edges
    edges = edges[(edges.source == Source.objects.get(name=source).pk) & (edges.complete == 0)]
    ends = np.array([edges.start, edges.end])
    is_left_out = (state.role[ends] == Role.FIELD) | np.isin(ends, list(but_at))
    return not is_left_out.any(axis=0).all()
