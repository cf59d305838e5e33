"""Names the entities along a path, for the user who asked."""

from dataclasses import dataclass

from catalog.arrays import ints
from catalog.entity import EntityInfo
from catalog.read.reader import CatalogReader
from lineage.graph.paths import Arrival


@dataclass(frozen=True)
class PathStep:
    entity: EntityInfo
    effect: str | None  # of the step that led here

    @property
    def entity_id(self) -> int | None:
        """The entity's id, or None if it is hidden."""
        return self.entity.id or None


def describe_routes(reader: CatalogReader, routes: list[list[Arrival]]) -> list[list[PathStep]]:
    """Turn the engine's routes into paths. An entity that the user cannot see is `HIDDEN`."""
    on_the_way = ints(list({arrival.entity for route in routes for arrival in route}))
    known = dict(zip(on_the_way.tolist(), reader.describe_visible(on_the_way), strict=True))

    def describe(arrival: Arrival) -> PathStep:
        effect = arrival.effect.word if arrival.effect else None
        return PathStep(known[arrival.entity], effect)

    return [list(map(describe, route)) for route in routes]
