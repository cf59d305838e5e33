"""Lays out the diagram of a tag's spread: a column of boxes for each stage, joined by lines."""

from dataclasses import dataclass
from statistics import fmean

from catalog.entity import EntityInfo
from catalog.words import pluralise
from lineage.tags.outline import MOST_HOPS, Outline, Stage, StageDataset

_BOX_WIDTH = 196
_BOX_HEIGHT = 42
_COLUMN_WIDTH = 252
_ROW_HEIGHT = 50
_TITLE_Y = 14
_FIRST_ROW_Y = 26
_FOOTER_HEIGHT = 20
_BORDER = 1
_LONGEST_TEXT = 26
_LETTERS_BEFORE_CUT = 9


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    entity: EntityInfo
    name: str
    about: str
    is_origin: bool


@dataclass(frozen=True)
class Label:
    x: int
    y: int
    text: str


@dataclass(frozen=True)
class Diagram:
    width: int
    height: int
    boxes: list[Box]
    labels: list[Label]
    lines: list[str]  # SVG paths
    box_width: int = _BOX_WIDTH
    box_height: int = _BOX_HEIGHT


def diagram_of(outline: Outline) -> Diagram:
    boxes: dict[int, Box] = {}
    labels = []
    for column, stage in enumerate(outline.stages):
        x = _BORDER + column * _COLUMN_WIDTH
        labels.append(Label(x, _TITLE_Y, _title(stage.hops)))
        # Keeping each box level with those that feed it makes fewer lines cross.
        datasets = sorted(stage.datasets, key=lambda each: _mean_feeder_y(each, outline, boxes))
        for row, dataset in enumerate(datasets):
            boxes[dataset.entity.id] = _box(dataset, x, _row_y(row), is_origin=stage.hops == 0)
        if stage.more:
            y = _row_y(len(datasets)) + _FOOTER_HEIGHT // 2
            labels.append(Label(x, y, f"and {stage.more:,} more"))

    pairs = [(boxes[start], boxes[end]) for start, end in sorted(outline.links)]
    return Diagram(
        width=(len(outline.stages) - 1) * _COLUMN_WIDTH + _BOX_WIDTH + 2 * _BORDER,
        height=max(map(_bottom_of, outline.stages)),
        boxes=list(boxes.values()),
        labels=labels,
        lines=[_line(start, end) for start, end in pairs if start.x < end.x],
    )


def _title(hops: int) -> str:
    if hops == 0:
        return "Starts here"
    title = pluralise(hops, "hop")
    return f"{title} or more" if hops == MOST_HOPS else title


def _row_y(row: int) -> int:
    return _FIRST_ROW_Y + row * _ROW_HEIGHT


def _bottom_of(stage: Stage) -> int:
    bottom = _row_y(len(stage.datasets))
    return bottom + _FOOTER_HEIGHT if stage.more else bottom


def _mean_feeder_y(dataset: StageDataset, outline: Outline, boxes: dict[int, Box]) -> float:
    feeders = [start for start, end in outline.links if end == dataset.entity.id]
    levels = [boxes[feeder].y for feeder in feeders if feeder in boxes]
    return fmean(levels) if levels else 0


def _box(dataset: StageDataset, x: int, y: int, *, is_origin: bool) -> Box:
    about = dataset.entity.parts[0]
    if dataset.columns:
        about = f"{pluralise(dataset.columns, 'column')} · {about}"
    return Box(
        x=x,
        y=y,
        entity=dataset.entity,
        name=_shortened(dataset.entity.name),
        about=_shortened(about),
        is_origin=is_origin,
    )


def _shortened(text: str) -> str:
    if len(text) <= _LONGEST_TEXT:
        return text
    letters_after_cut = _LONGEST_TEXT - _LETTERS_BEFORE_CUT - len("…")
    return f"{text[:_LETTERS_BEFORE_CUT]}…{text[-letters_after_cut:]}"


def _line(start: Box, end: Box) -> str:
    x1 = start.x + _BOX_WIDTH
    y1 = start.y + _BOX_HEIGHT // 2
    x2 = end.x
    y2 = end.y + _BOX_HEIGHT // 2
    bend = (_COLUMN_WIDTH - _BOX_WIDTH) // 2
    if x2 - x1 <= 2 * bend:
        return f"M{x1},{y1} C{x1 + bend},{y1} {x1 + bend},{y2} {x2},{y2}"
    # A line that skips a column runs through the gap below its start's row.
    lane = start.y + (_BOX_HEIGHT + _ROW_HEIGHT) // 2
    into_lane = f"C{x1 + bend},{y1} {x1 + bend},{lane} {x1 + 2 * bend},{lane}"
    out_of_lane = f"C{x2 - bend},{lane} {x2 - bend},{y2} {x2},{y2}"
    return f"M{x1},{y1} {into_lane} H{x2 - 2 * bend} {out_of_lane}"
