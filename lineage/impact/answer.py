"""The closure of some entities, as one reader may see it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import numpy as np

from catalog.arrays import Ints, ints
from catalog.entity import EntityInfo
from catalog.read.reader import CatalogReader
from catalog.read.search.facets import FACETS
from catalog.vocabulary import Effect
from lineage.flows.graphs import graph_of
from lineage.flows.paths import PathStep, describe_routes
from lineage.graph.closure import Reached, closure
from lineage.graph.routes import Routes

_EFFECTS = {effect.value: effect.word for effect in Effect}
_ROWS_PER_QUERY = 20_000


@dataclass(frozen=True)
class ImpactQuestion:
    entities: tuple[int, ...]
    upstream: bool = False
    depth: int | None = None
    effects: tuple[Effect, ...] = ()  # none: all
    facets: dict[str, str] = field(default_factory=dict)  # of a row's dataset or script

    @property
    def direction(self) -> str:
        return "upstream" if self.upstream else "downstream"

    def as_query(self) -> str:
        given: dict[str, Any] = {
            "entity": self.entities,
            "direction": self.direction,
            **self.facets,
        }
        given["effect"] = [effect.word for effect in self.effects]
        return urlencode(given | ({} if self.depth is None else {"depth": self.depth}), doseq=True)


@dataclass(frozen=True, slots=True)
class ImpactRow:
    entity: EntityInfo
    effect: str
    hops: int

    def as_json(self) -> dict[str, Any]:
        return self.entity.as_json() | {"effect": self.effect, "hops": self.hops}


@dataclass(frozen=True)
class Impact:
    reader: CatalogReader
    question: ImpactQuestion
    starts: Ints
    reached: Reached  # nearest first
    hidden: int
    _routes: dict[int, Routes] = field(default_factory=dict)

    @property
    def total(self) -> int:
        return len(self.reached)

    @cached_property
    def unit_of_row(self) -> Ints:
        return self.reader.roll_up(self.reached.entity)

    def page(self, offset: int, limit: int) -> Reached:
        return self.reached[offset : offset + limit]

    def pages(self) -> Iterator[Reached]:
        """All rows, in parts small enough to describe at once."""
        return (self.page(at, _ROWS_PER_QUERY) for at in range(0, self.total, _ROWS_PER_QUERY))

    def rows(self, reached: Reached) -> list[ImpactRow]:
        columns = (
            self.reader.describe(reached.entity),
            reached.effect.tolist(),
            reached.hops.tolist(),
        )
        return [
            ImpactRow(e, _EFFECTS[effect], hops) for e, effect, hops in zip(*columns, strict=True)
        ]

    def paths(self, reached: Reached) -> list[list[PathStep]]:
        """For each row, a shortest path that has its effect, from a start to the row."""
        routes = [
            self._routes_with(effect).to(entity)
            for entity, effect in zip(reached.entity.tolist(), reached.effect.tolist(), strict=True)
        ]
        return describe_routes(self.reader, routes)

    def reached_from(self, reached: Reached) -> list[EntityInfo]:
        """For each row, the entity just before it on its path."""
        before = np.zeros(len(reached), np.int32)
        for effect in np.unique(reached.effect).tolist():
            rows = reached.effect == effect
            before[rows] = self._routes_with(effect).last_before(reached.entity[rows])
        return self.reader.describe(before * self.reader.visible[before])

    def as_json(self, reached: Reached, *, explain: bool = False) -> dict[str, Any]:
        results = [row.as_json() for row in self.rows(reached)]
        if explain:
            for result, path in zip(results, self.paths(reached), strict=True):
                result["why"] = [step.as_json() for step in path]
        return {
            "revision": self.reader.revision,
            "total": self.total,
            "hidden": self.hidden,
            "results": results,
        }

    def _routes_with(self, effect: int) -> Routes:
        if effect not in self._routes:
            graph, upstream = graph_of(self.reader.snapshot), self.question.upstream
            self._routes[effect] = Routes(graph, self.starts, Effect(effect), upstream=upstream)
        return self._routes[effect]


def starts_of(reader: CatalogReader, question: ImpactQuestion) -> Ints:
    return reader.descendants(ints([reader.require(entity) for entity in question.entities]))


def impact_of(reader: CatalogReader, question: ImpactQuestion) -> Impact:
    starts = starts_of(reader, question)
    return filtered(
        reader, question, closure(graph_of(reader.snapshot), starts, upstream=question.upstream)
    )


def filtered(reader: CatalogReader, question: ImpactQuestion, reached: Reached) -> Impact:
    if question.depth is not None:
        reached = reached[reached.hops <= question.depth]
    if question.effects:
        reached = reached[np.isin(reached.effect, question.effects)]
    everything = len(reached)
    if reader.restricted:
        reached = reached[reader.visible[reached.entity]]
    hidden = everything - len(reached)
    # These come after the count, or it would tell the providers and types of what is hidden.
    for facet, value in question.facets.items():
        reached = reached[FACETS[facet].keeps(reader, reader.roll_up(reached.entity), [value])]
    return Impact(reader, question, starts_of(reader, question), reached, hidden)
