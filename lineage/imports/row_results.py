"""Says what became of each row of an imported spreadsheet."""

from collections.abc import Iterator
from dataclasses import dataclass

from catalog.errors import Problem
from catalog.write.commit import CommitResult
from lineage.formats.base import ListedRow
from lineage.spreadsheets import Cell, csv_text


@dataclass(frozen=True)
class RowResults:
    rows: list[ListedRow]
    problems: list[Problem]
    committed: CommitResult | None  # none if the import was refused

    def as_csv(self) -> bytes:
        return "".join(csv_text([self._table()])).encode("utf-8-sig")

    def _table(self) -> Iterator[tuple[Cell, ...]]:
        yield "file", "row", "subject", "outcome", "reason"
        reasons = {(problem.file, problem.line): problem.message for problem in self.problems}
        for row, outcome in zip(self.rows, self._outcomes(), strict=True):
            reason = reasons.pop((row.file, row.line), "")
            yield row.file, row.line, row.subject, "failed" if reason else outcome, reason
        for (file, line), reason in reasons.items():  # those that belong to no listed row
            yield file, line, "", "failed", reason

    def _outcomes(self) -> Iterator[str]:
        """The outcome of each row, supposing that it had no problem."""
        if self.committed is None or not len(self.committed.ids):
            yield from ("not loaded" for _ in self.rows)
            return

        ids = self.committed.ids.tolist()
        changed = self.committed.changed_rows
        changed_entities = set(changed.entities.tolist())
        changed_edges = set(zip(changed.starts.tolist(), changed.ends.tolist(), strict=True))
        loaded = "would load" if self.committed.draft else "loaded"
        for row in self.rows:
            if row.edge:
                start, end = row.edge
                is_new = (ids[start], ids[end]) in changed_edges
            else:
                is_new = any(ids[entity] in changed_entities for entity in row.entities)
            yield loaded if is_new else "unchanged"
