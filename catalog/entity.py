"""The plain value that stands for a stored entity in every answer."""

from dataclasses import dataclass
from typing import Any

from catalog.paths import Part
from catalog.vocabulary import Role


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
    def rolls_up_to(self) -> "EntityInfo":
        """A field's dataset, a port's script or routine, else the entity itself."""
        above = self.parent.rolls_up_to if self.parent else None
        holder = {"field": "dataset", "process": "process"}.get(self.role)
        return above if above and above.role == holder else self

    @property
    def label(self) -> str:
        """Enough to tell it from its neighbours in a list."""
        if self.rolls_up_to is not self:
            return f"{self.rolls_up_to.label}.{self.name}"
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
    def location(self) -> str:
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


@dataclass(frozen=True)
class StoredEntity:
    id: int
    parent: int
    name: str
    type: str
    role: Role
    is_declared: bool
