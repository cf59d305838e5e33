"""What became of each row of a spreadsheet."""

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
    outcome: CommitResult | None  # none if the import was refused

    def as_csv(self) -> bytes:
        return "".join(csv_text([self._table()])).encode("utf-8-sig")

    def _table(self) -> Iterator[tuple[Cell, ...]]:
        yield "file", "row", "subject", "outcome", "reason"
        reasons = {(problem.file, problem.line): problem.message for problem in self.problems}
        for row, outcome in zip(self.rows, self._outcomes(), strict=False):
            reason = reasons.pop((row.file, row.line), "")
            yield row.file, row.line, row.subject, "failed" if reason else outcome, reason
        yield from ((file, line, "", "failed", reason) for (file, line), reason in reasons.items())

    def _outcomes(self) -> Iterator[str]:
        if self.outcome is None or not len(self.outcome.ids):
            yield from ["not loaded"] * len(self.rows)
            return
        ids, news = self.outcome.ids.tolist(), self.outcome.news
        entities = set(news.entities.tolist())
        edges = set(zip(news.starts.tolist(), news.ends.tolist(), strict=True))
        for row in self.rows:
            is_new = (
                (ids[row.edge[0]], ids[row.edge[1]]) in edges
                if row.edge
                else any(ids[r] in entities for r in row.entities)
            )
            yield ("would load" if self.outcome.draft else "loaded") if is_new else "unchanged"
