"""An answer's gaps as a sheet of a download."""

from catalog.read.gaps.answers import Gaps
from lineage.gaps.serializers import GapCountsSerializer
from lineage.gaps.summary import count_notes
from lineage.serializers import serialize
from lineage.spreadsheets import Cell


def notes_on(gaps: Gaps) -> list[str]:
    """A sentence for each kind of gap that is counted and not listed."""
    return count_notes(serialize(GapCountsSerializer, gaps))


def gap_sheet(gaps: Gaps) -> list[tuple[Cell, ...]]:
    """A header, a row for each gap, and a row for each note on those that are only counted."""
    sheet: list[tuple[Cell, ...]] = [("gap", "file", "line", "process", "cause")]
    sheet += [
        (gap.reason, gap.file, gap.line, gap.process.path, gap.cause.value) for gap in gaps.rows
    ]
    sheet += [(note, None, None, None, None) for note in notes_on(gaps)]
    return sheet
