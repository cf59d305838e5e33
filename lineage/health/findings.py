"""What every check gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from catalog.arrays import Ints
from catalog.entity import EntityInfo
from catalog.read.reader import CatalogReader


@dataclass(frozen=True)
class Finding:
    entity: EntityInfo | None
    message: str


@dataclass(frozen=True)
class Findings:
    """Only the rows that are shown get names: there may be a million."""

    total: int
    page: Callable[[slice], list[Finding]]

    @classmethod
    def of(cls, found: Sequence[Finding]) -> "Findings":
        return cls(len(found), lambda page: list(found[page]))

    @classmethod
    def about(
        cls,
        reader: CatalogReader,
        message: Callable[..., str],
        *entities: Ints,
        extra: Sequence[Any] | Ints | None = None,
    ) -> "Findings":
        """Each row names one or more entities, and is left out unless the reader sees them all."""
        rows = np.flatnonzero(
            np.logical_and.reduce([reader.visible[column] for column in entities])
        )

        def page(wanted: slice) -> list[Finding]:
            shown = rows[wanted]
            columns: list[Any] = [reader.describe(column[shown]) for column in entities]
            columns += [] if extra is None else [[extra[row] for row in shown.tolist()]]
            return [Finding(cells[0], message(*cells)) for cells in zip(*columns, strict=True)]

        return cls(len(rows), page)

    def __add__(self, more: "Findings") -> "Findings":
        def page(wanted: slice) -> list[Finding]:
            start, stop, _ = wanted.indices(self.total + more.total)
            later = slice(max(0, start - self.total), max(0, stop - self.total))
            return self.page(slice(start, stop)) + more.page(later)

        return Findings(self.total + more.total, page)
