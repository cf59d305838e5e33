"""The closure of some entities, as one reader may see it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import numpy as np

from catalog.access.gate import View
from catalog.arrays import Ints, ints
from catalog.entities.describe import HIDDEN, EntityInfo, describe, describe_by_id
from catalog.search.facets import FACETS
from lineage.graph.closure import Reached, closure
from lineage.graph.routes import Arrival, Routes
from lineage.graph.steps import Effect
from lineage.graphs import graph_of

_EFFECTS = {effect.value: effect.word for effect in Effect}
_ROWS_PER_QUERY = 20_000


@dataclass(frozen=True)
class Question:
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
class Row:
    entity: EntityInfo
    effect: str
    hops: int

    def as_json(self) -> dict[str, Any]:
        return self.entity.as_json() | {"effect": self.effect, "hops": self.hops}


@dataclass(frozen=True)
class PathStep:
    entity: EntityInfo
    effect: str | None  # of the step that led here

    def as_json(self) -> dict[str, Any]:
        return {"id": self.entity.id or None, "path": self.entity.path, "effect": self.effect}


@dataclass(frozen=True)
class Impact:
    view: View
    question: Question
    starts: Ints
    reached: Reached  # nearest first
    hidden: int
    _routes: dict[int, Routes] = field(default_factory=dict)

    @property
    def total(self) -> int:
        return len(self.reached)

    @cached_property
    def unit_of_row(self) -> Ints:
        return units_of(self.view, self.reached.entity)

    def page(self, offset: int, limit: int) -> Reached:
        return self.reached[offset : offset + limit]

    def pages(self) -> Iterator[Reached]:
        """All rows, in parts small enough to describe at once."""
        return (self.page(at, _ROWS_PER_QUERY) for at in range(0, self.total, _ROWS_PER_QUERY))

    def rows(self, reached: Reached) -> list[Row]:
        columns = (
            describe(self.view, reached.entity),
            reached.effect.tolist(),
            reached.hops.tolist(),
        )
        return [Row(e, _EFFECTS[effect], hops) for e, effect, hops in zip(*columns, strict=True)]

    def paths(self, reached: Reached) -> list[list[PathStep]]:
        """For each row, a shortest path that has its effect, from a start to the row."""
        routes = [
            self._routes_with(effect).to(entity)
            for entity, effect in zip(reached.entity.tolist(), reached.effect.tolist(), strict=True)
        ]
        return describe_routes(self.view, routes)

    def reached_from(self, reached: Reached) -> list[EntityInfo]:
        """For each row, the entity just before it on its path."""
        before = np.zeros(len(reached), np.int32)
        for effect in np.unique(reached.effect).tolist():
            rows = reached.effect == effect
            before[rows] = self._routes_with(effect).last_before(reached.entity[rows])
        return describe(self.view, before * self.view.visible[before])

    def as_json(self, reached: Reached, *, explain: bool = False) -> dict[str, Any]:
        results = [row.as_json() for row in self.rows(reached)]
        if explain:
            for result, path in zip(results, self.paths(reached), strict=True):
                result["why"] = [step.as_json() for step in path]
        return {
            "revision": self.view.snapshot.revision,
            "total": self.total,
            "hidden": self.hidden,
            "results": results,
        }

    def _routes_with(self, effect: int) -> Routes:
        if effect not in self._routes:
            graph, upstream = graph_of(self.view.snapshot), self.question.upstream
            self._routes[effect] = Routes(graph, self.starts, Effect(effect), upstream=upstream)
        return self._routes[effect]


def describe_routes(view: View, routes: list[list[Arrival]]) -> list[list[PathStep]]:
    on_the_way = ints(list({arrival.entity for route in routes for arrival in route}))
    known = describe_by_id(view, on_the_way[view.visible[on_the_way]])
    return [
        [
            PathStep(known.get(step.entity, HIDDEN), step.effect.word if step.effect else None)
            for step in route
        ]
        for route in routes
    ]


def starts_of(view: View, question: Question) -> Ints:
    return view.with_below(ints([view.require(entity) for entity in question.entities]))


def impact_of(view: View, question: Question) -> Impact:
    starts = starts_of(view, question)
    return filtered(
        view, question, closure(graph_of(view.snapshot), starts, upstream=question.upstream)
    )


def filtered(view: View, question: Question, reached: Reached) -> Impact:
    if question.depth is not None:
        reached = reached[reached.hops <= question.depth]
    if question.effects:
        reached = reached[np.isin(reached.effect, question.effects)]
    everything = len(reached)
    if view.restricted:
        reached = reached[view.visible[reached.entity]]
    hidden = everything - len(reached)
    # These come after the count, or it would tell the providers and types of what is hidden.
    for facet, value in question.facets.items():
        reached = reached[FACETS[facet].keeps(view, units_of(view, reached.entity), [value])]
    return Impact(view, question, starts_of(view, question), reached, hidden)


def units_of(view: View, entities: Ints) -> Ints:
    """A reader who was granted a column but not its table sees the column on its own."""
    units = view.state.unit[entities]
    return np.where(view.visible[units], units, entities) if view.restricted else units


def has_lineage(view: View, entity: int) -> bool:
    """Whether any flow touches its dataset, which tells "unused" from "never collected"."""
    graph = graph_of(view.snapshot)
    inside = view.state.tree.with_below(view.state.unit[[entity]])
    return bool(np.isin(graph.stands_for, inside).any()) or any(
        (steps.offsets[inside + 1] > steps.offsets[inside]).any()
        for steps in (graph.downstream, graph.upstream)
    )
