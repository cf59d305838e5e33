"""How much a revision changes what its source claims. Providers are not counted."""

from dataclasses import dataclass, field
from typing import Self


@dataclass(frozen=True)
class Counts:
    added: int = 0
    changed: int = 0
    removed: int = 0

    def __add__(self, more: "Counts") -> "Counts":
        return Counts(
            added=self.added + more.added,
            changed=self.changed + more.changed,
            removed=self.removed + more.removed,
        )


@dataclass(frozen=True)
class Change:
    entities: Counts = field(default_factory=Counts)
    edges: Counts = field(default_factory=Counts)

    def __add__(self, more: "Change") -> "Change":
        return Change(self.entities + more.entities, self.edges + more.edges)

    @classmethod
    def from_json(cls, stored: dict[str, dict[str, int]]) -> Self:
        """Read a revision's stored `counts`."""
        return cls(Counts(**stored["entities"]), Counts(**stored["edges"]))
