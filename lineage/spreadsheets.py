"""Writing CSV that a spreadsheet opens as text."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

Cell = str | int | None

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")  # noqa: RUF001


def as_text(cell: Cell) -> Cell:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    if isinstance(cell, str) and (
        cell.startswith(_FORMULA_STARTS) or cell.lstrip().startswith(_FORMULA_STARTS)
    ):
        return f"'{cell}"
    return cell


def csv_text(blocks: Iterable[Iterable[Sequence[Cell]]]) -> Iterator[str]:
    """One piece of text for each block of rows."""
    for rows in blocks:
        text = io.StringIO()
        csv.writer(text).writerows(map(as_text, row) for row in rows)
        yield text.getvalue()
