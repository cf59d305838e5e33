"""Sums up the gaps that an import leaves."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from catalog.gaps import Cause
from catalog.read.gaps.index import CAUSES, gap_index_of
from catalog.words import pluralise
from lineage.diff.gaps import GapChanges


@dataclass(frozen=True)
class GapSummary:
    by_cause: dict[Cause, int] = field(default_factory=dict)  # the imported sources' open gaps
    new: int = 0  # how many of those did not count before
    elsewhere: int = 0  # other sources' gaps that start to count, or concern more
    lapsed: int = 0  # acceptances

    @property
    def total(self) -> int:
        return sum(self.by_cause.values())

    @property
    def sentences(self) -> list[str]:
        """The summary in words: at most three sentences, and none if there is nothing to say."""
        sentences = []
        if self.total:
            causes = ", ".join(f"{cause} {count:,}" for cause, count in self.by_cause.items())
            new = f", {self.new:,} new" if self.new != self.total else ""
            sentences.append(f"{pluralise(self.total, 'gap')}{new} ({causes}).")
        if self.elsewhere:
            gaps = pluralise(self.elsewhere, "gap")
            sentences.append(f"What it brings is also concerned by {gaps} of other sources.")
        if self.lapsed:
            gaps = pluralise(self.lapsed, "gap")
            sentences.append(f"The acceptance of {gaps} lapses, as the text has changed or gone.")
        return sentences


def summarise_gaps(changes: GapChanges, sources: list[int]) -> GapSummary:
    """Count the gaps of the imported sources, and what the import did to others."""
    gaps = gap_index_of(changes.after).rows
    is_imported = np.isin(gaps.source, sources)
    counts = Counter(gaps.cause[is_imported & (gaps.acceptance == 0)].tolist())
    added = changes.added
    return GapSummary(
        by_cause={CAUSES[cause]: count for cause, count in counts.most_common()},
        new=int(is_imported[added].sum()),
        elsewhere=int((~is_imported[np.append(added, changes.widened)]).sum()),
        lapsed=len(changes.lapsed),
    )
