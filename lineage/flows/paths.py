"""Names the entities along a path, for the user who asked."""

from dataclasses import dataclass
from typing import Any

from catalog.arrays import ints
from catalog.entity import HIDDEN, EntityInfo
from catalog.read.reader import CatalogReader
from lineage.graph.routes import Arrival


@dataclass(frozen=True)
class PathStep:
    entity: EntityInfo
    effect: str | None  # of the step that led here

    def as_json(self) -> dict[str, Any]:
        return {"id": self.entity.id or None, "path": self.entity.path, "effect": self.effect}


def describe_routes(reader: CatalogReader, routes: list[list[Arrival]]) -> list[list[PathStep]]:
    on_the_way = ints(list({arrival.entity for route in routes for arrival in route}))
    known = reader.describe_by_id(on_the_way[reader.visible[on_the_way]])
    return [
        [
            PathStep(known.get(step.entity, HIDDEN), step.effect.word if step.effect else None)
            for step in route
        ]
        for route in routes
    ]
