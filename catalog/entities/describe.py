"""Names and paths for entity ids, in one query however many there are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from catalog.access.gate import View
from catalog.arrays import Ints, ints
from catalog.paths import Part, write_part
from catalog.vocabulary import Role

_ROLES = {role.value: role.word for role in Role}


@dataclass(frozen=True, slots=True)
class EntityInfo:
    id: int
    path: str
    parts: tuple[str, ...]
    type: str
    role: str
    parent: "EntityInfo | None"

    @property
    def name(self) -> str:
        return self.parts[-1]

    @property
    def ancestors(self) -> list["EntityInfo"]:
        return [*self.parent.ancestors, self.parent] if self.parent else []

    @property
    def chain(self) -> list[Part]:
        """How a batch names it."""
        return [Part(step.name, step.type) for step in (*self.ancestors, self)]

    @property
    def unit(self) -> "EntityInfo":
        """A field's dataset, a port's script or routine, else the entity itself."""
        above = self.parent.unit if self.parent else None
        holder = {"field": "dataset", "process": "process"}.get(self.role)
        return above if above and above.role == holder else self

    @property
    def label(self) -> str:
        """Enough to tell it from its neighbours in a list."""
        if self.unit is not self:
            return f"{self.unit.label}.{self.name}"
        if (
            not self.type
            and self.parent
            and (self.parent.role == "dataset" or not self.parent.type)
        ):
            return f"{self.parent.name}.{self.name}"  # what has vanished has no type or role
        if self.role == "process" and self.parent and "package" in self.parent.type.lower():
            return f"{self.parent.name}.{self.name}"
        return self.name

    @property
    def place(self) -> str:
        return " › ".join(self.parts[:-1])

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "path": self.path,
            "parts": list(self.parts),
            "type": self.type,
            "role": self.role,
        }


HIDDEN = EntityInfo(0, "hidden", ("hidden",), "", "", None)


def describe(view: View, entities: Ints | Sequence[int]) -> list[EntityInfo]:
    """One for each id, in order; HIDDEN for those that the reader may not see."""
    wanted = ints(entities)
    state, type_names = view.state, view.snapshot.type_names
    needed = state.tree.with_above(wanted[view.named[wanted]])
    name_ids = state.ledger.entities.name[needed]
    names = view.snapshot.texts(name_ids)
    columns = (needed, state.tree.parent[needed], name_ids, state.type[needed], state.role[needed])
    known_types = set(filter(None, type_names.values()))
    known: dict[int, EntityInfo] = {}
    for entity, parent_id, name_id, type_id, role, has_namesake in zip(
        *(column.tolist() for column in columns), state.has_namesake[needed].tolist(), strict=True
    ):
        name, type_name, parent = names[name_id], type_names[type_id], known.get(parent_id)
        part = write_part(name, type_name if has_namesake else None, known_types)
        path, parts = (parent.path + part, (*parent.parts, name)) if parent else (part, (name,))
        known[entity] = EntityInfo(entity, path, parts, type_name, _ROLES[role], parent)
    return [known.get(entity, HIDDEN) for entity in wanted.tolist()]


def describe_one(view: View, entity: int) -> EntityInfo:
    return describe(view, [view.require(entity)])[0]


def describe_by_id(view: View, entities: Ints | Sequence[int]) -> dict[int, EntityInfo]:
    wanted = [int(entity) for entity in entities]
    return dict(zip(wanted, describe(view, wanted), strict=True))


def providers_of(view: View, entities: Ints) -> Ints:
    """The provider that each names; the one at its root if the reader may not know the other."""
    providers = view.state.provider[entities]
    unknown = np.flatnonzero(~view.named[providers])
    for places, above in view.state.tree.ancestry(entities[unknown]):
        providers[unknown[places]] = above
    return providers
