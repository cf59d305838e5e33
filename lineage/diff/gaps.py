"""Finds the gaps that came, went or were accepted between two states of the catalog."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catalog.arrays import NO_ROW, Ints, Mask, ints, mask_of, match_rows, rows_among
from catalog.read.gaps.acceptances import lapsed_acceptances
from catalog.read.gaps.answers import describe_gaps
from catalog.read.gaps.index import Concerns, GapIndex, gap_index_of
from catalog.read.reader import CatalogReader
from catalog.snapshot.loader import Snapshot
from catalog.snapshot.redirects import Redirects


@dataclass(frozen=True)
class GapChanges:
    """Compares two snapshots' gaps. No permission is checked here.

    `closed` and `lapsed` are rows of the earlier index, and the others rows of the later one.
    """

    before: Snapshot
    after: Snapshot

    @property
    def added(self) -> Ints:
        """The open gaps that did not count before."""
        return np.flatnonzero((self._earlier_row == NO_ROW) & self._is_open)

    @property
    def widened(self) -> Ints:
        """The open gaps that were there before, and now concern more."""
        old = _named_by(self._old)
        new = _named_by(self._new)
        is_known = rows_among(
            [self._earlier_row[new.gap], self._redirects.follow(new.entity)],
            [old.gap, self._redirects.follow(old.entity)],
        )
        concerns_more = mask_of(new.gap[~is_known], len(self._new.rows))
        return np.flatnonzero(concerns_more & (self._earlier_row != NO_ROW) & self._is_open)

    @property
    def closed(self) -> Ints:
        """The gaps that were open, and no longer count."""
        is_kept = np.isin(np.arange(len(self._old.rows)), self._earlier_row)
        return np.flatnonzero(~is_kept & (self._old.rows.acceptance == 0))

    @property
    def accepted(self) -> Ints:
        return np.flatnonzero(~self._is_open & ~self._was_accepted)

    @property
    def withdrawn(self) -> Ints:
        has_lapsed = np.isin(self._earlier_row, self.lapsed)
        return np.flatnonzero(self._is_open & self._was_accepted & ~has_lapsed)

    @cached_property
    def lapsed(self) -> Ints:
        """The gaps that were accepted, and whose text has changed or gone."""
        rows = np.flatnonzero(self._old.rows.acceptance)
        if not len(rows):
            return rows
        lapsed = {(each.process, each.key) for each in lapsed_acceptances(self.after)}
        identities = self._identities(self.before, rows)
        return ints([row for row, identity in identities.items() if identity in lapsed])

    @cached_property
    def _old(self) -> GapIndex:
        return gap_index_of(self.before)

    @cached_property
    def _new(self) -> GapIndex:
        return gap_index_of(self.after)

    @cached_property
    def _redirects(self) -> Redirects:
        return Redirects.load(max(self.before.revision, self.after.revision))

    @property
    def _is_open(self) -> Mask:
        return np.equal(self._new.rows.acceptance, 0)

    @property
    def _was_accepted(self) -> Mask:
        return np.isin(self._earlier_row, np.flatnonzero(self._old.rows.acceptance))

    @cached_property
    def _earlier_row(self) -> Ints:
        """For each gap of the later index, the same one in the earlier index, or NO_ROW.

        A process has one gap of incomplete edges, which stays the same gap as those change.
        """
        old = self._old.rows
        new = self._new.rows
        old_processes = self._redirects.follow(old.process)
        new_processes = self._redirects.follow(new.process)
        earlier = match_rows(
            [new_processes, new.text, new.position], [old_processes, old.text, old.position]
        )
        # Where a script has changed, only their keys tell which of its gaps stayed.
        is_unmatched = ~rows_among(
            [old_processes, old.text, old.position], [new_processes, new.text, new.position]
        )
        changed = np.intersect1d(old_processes[is_unmatched], new_processes[earlier == NO_ROW])
        old_rows = np.flatnonzero(is_unmatched & np.isin(old_processes, changed))
        new_rows = np.flatnonzero((earlier == NO_ROW) & np.isin(new_processes, changed))
        candidates: dict[tuple[int, str], list[int]] = {}
        for row, identity in self._identities(self.before, old_rows[::-1]).items():
            candidates.setdefault(identity, []).append(row)
        for row, identity in self._identities(self.after, new_rows).items():
            if candidates.get(identity):
                earlier[row] = candidates[identity].pop()
        return earlier

    def _identities(self, snapshot: Snapshot, rows: Ints) -> dict[int, tuple[int, str]]:
        """The process and the key of each of these rows."""
        if not len(rows):
            return {}
        gaps = describe_gaps(CatalogReader.unrestricted(snapshot), rows)
        processes = self._redirects.follow(gap_index_of(snapshot).rows.process[rows])
        identities = zip(processes.tolist(), [gap.key for gap in gaps], strict=True)
        return dict(zip(rows.tolist(), identities, strict=True))


def _named_by(index: GapIndex) -> Concerns:
    return Concerns.joined([index.entities, index.wholes])
