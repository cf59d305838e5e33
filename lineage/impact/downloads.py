"""An impact answer as a file, with every row."""

from collections.abc import Iterator

from lineage.impact.answer import Impact
from lineage.spreadsheets import Cell, csv_text

HEADER = ("path", "name", "type", "role", "provider", "effect", "hops", "reached_from", "id")


def table_blocks(impact: Impact) -> Iterator[list[tuple[Cell, ...]]]:
    yield [HEADER]
    for page in impact.pages():
        yield [
            (e.path, e.name, e.type, e.role, e.parts[0], row.effect, row.hops, before.path, e.id)
            for row, before in zip(impact.rows(page), impact.reached_from(page), strict=True)
            for e in [row.entity]
        ]
    if impact.hidden:
        yield [(f"{impact.hidden} more that you may not see", *[None] * (len(HEADER) - 1))]


def as_csv(impact: Impact) -> Iterator[str]:
    return csv_text(table_blocks(impact))
