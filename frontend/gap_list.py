"""An answer's gaps as `parts/gaps.html` shows them."""

from dataclasses import dataclass

from catalog.read.gaps.answers import GapInfo, Gaps
from lineage.gaps.summary import count_notes

_GAPS_SHOWN = 3


@dataclass(frozen=True)
class GapList:
    rows: list[GapInfo]  # the first few
    total: int  # of those that the user may see
    hidden: int
    notes: list[str]  # on the gaps that are only counted
    all_url: str  # of a page that lists all, if there is one

    @property
    def open(self) -> int:
        """How many gaps are open, whether or not the user may see them."""
        return self.total + self.hidden

    @property
    def more(self) -> int:
        return self.total - len(self.rows)


def gap_list(gaps: Gaps, all_url: str = "", most: int = _GAPS_SHOWN) -> GapList:
    counts = {"hidden": gaps.hidden, "accepted": gaps.accepted, "open_ended": gaps.open_ended}
    return GapList(
        rows=gaps.rows[:most],
        total=gaps.total,
        hidden=gaps.hidden,
        notes=count_notes(counts),
        all_url=all_url,
    )
