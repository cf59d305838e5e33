"""Names the entities along a path, for the user who asked."""

from dataclasses import dataclass

from catalog.arrays import NO_ROW, ints
from catalog.entity import EntityInfo
from catalog.read.reader import CatalogReader
from lineage.flows.code_lines import CodeLine, first_code_lines
from lineage.graph.paths import Arrival


@dataclass(frozen=True)
class PathStep:
    entity: EntityInfo
    effect: str | None  # of the step that led here
    code_line: CodeLine | None = None  # at which that step is written

    @property
    def entity_id(self) -> int | None:
        """The entity's id, or None if it is hidden."""
        return self.entity.id or None

    @property
    def process_path(self) -> str | None:
        return self.code_line.process.path if self.code_line else None

    @property
    def line(self) -> int | None:
        return self.code_line.line if self.code_line else None


def describe_routes(reader: CatalogReader, routes: list[list[Arrival]]) -> list[list[PathStep]]:
    """Turn the engine's routes into paths. An entity that the user cannot see is `HIDDEN`."""
    on_the_way = ints(list({arrival.entity for route in routes for arrival in route}))
    known = dict(zip(on_the_way.tolist(), reader.describe_visible(on_the_way), strict=True))

    edges = {arrival.edge for route in routes for arrival in route} - {NO_ROW}
    lines = first_code_lines(reader, ints(list(edges)))

    def describe(arrival: Arrival) -> PathStep:
        effect = arrival.effect.word if arrival.effect else None
        return PathStep(known[arrival.entity], effect, lines.get(arrival.edge))

    return [list(map(describe, route)) for route in routes]
