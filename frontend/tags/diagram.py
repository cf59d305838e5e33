"""Coordinates for the picture of a tag's spread."""

from typing import Any

from catalog.words import pluralise
from lineage.tags.picture import MOST_COLUMNS, Stage

_WIDTH, _HEIGHT, _ACROSS, _DOWN, _TOP = 196, 42, 252, 50, 26
_LETTERS = 26


def _shortened(name: str) -> str:
    return name if len(name) <= _LETTERS else f"{name[:9]}…{name[10 - _LETTERS :]}"


def _title(hops: int) -> str:
    if hops == 0:
        return "Starts here"
    return pluralise(hops, "hop") + (" or more" if hops == MOST_COLUMNS - 1 else "")


def draw_spread(stages: list[Stage], links: set[tuple[int, int]]) -> dict[str, Any]:
    boxes: dict[int, dict[str, Any]] = {}
    labels = []
    for column, stage in enumerate(stages):
        x = 1 + column * _ACROSS
        labels.append({"x": x, "y": 14, "text": _title(stage.hops)})

        def level_of_feeders(dataset: int) -> float:
            levels = [boxes[a]["y"] for a, b in links if b == dataset and a in boxes]
            return sum(levels) / len(levels) if levels else 0

        for row, (dataset, count) in enumerate(
            sorted(stage.datasets, key=lambda d: level_of_feeders(d[0].id))
        ):
            about = " · ".join([*([pluralise(count, "column")] if count else []), dataset.parts[0]])
            boxes[dataset.id] = {
                "x": x,
                "y": _TOP + row * _DOWN,
                "entity": dataset,
                "name": _shortened(dataset.name),
                "about": _shortened(about),
                "is_origin": stage.hops == 0,
            }
        if stage.more:
            labels.append(
                {
                    "x": x,
                    "y": _TOP + len(stage.datasets) * _DOWN + 10,
                    "text": f"and {stage.more:,} more",
                }
            )
    return {
        "width": (len(stages) - 1) * _ACROSS + _WIDTH + 2,
        "height": _TOP
        + max(len(stage.datasets) * _DOWN + 20 * bool(stage.more) for stage in stages),
        "box_width": _WIDTH,
        "box_height": _HEIGHT,
        "boxes": list(boxes.values()),
        "labels": labels,
        "lines": [
            _line(boxes[a], boxes[b]) for a, b in sorted(links) if boxes[a]["x"] < boxes[b]["x"]
        ],
    }


def _line(start: dict[str, Any], end: dict[str, Any]) -> str:
    x1, y1, x2, y2 = (
        start["x"] + _WIDTH,
        start["y"] + _HEIGHT // 2,
        end["x"],
        end["y"] + _HEIGHT // 2,
    )
    bend = (_ACROSS - _WIDTH) // 2
    if x2 - x1 <= 2 * bend:
        return f"M{x1},{y1} C{x1 + bend},{y1} {x1 + bend},{y2} {x2},{y2}"
    lane = start["y"] + (_HEIGHT + _DOWN) // 2  # the gap below the start's row
    into_lane = f"C{x1 + bend},{y1} {x1 + bend},{lane} {x1 + 2 * bend},{lane}"
    return f"M{x1},{y1} {into_lane} H{x2 - 2 * bend} C{x2 - bend},{lane} {x2 - bend},{y2} {x2},{y2}"
