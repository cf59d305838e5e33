"""Lets a list say how many of its rows are hidden from a user, so that hidden is not none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from catalog.read.gate import Gate

T = TypeVar("T")


@dataclass(frozen=True)
class VisibleRows(Generic[T]):
    rows: Sequence[T]
    hidden: int = 0  # how many more there are

    @property
    def total(self) -> int:
        return len(self.rows)


def is_hidden(gate: Gate, entity: int) -> bool:
    """Whether the entity lives but the user may not see it. One that has vanished is not hidden."""
    lives = 0 < entity < len(gate.visible) and bool(gate.state.alive[entity])
    return lives and not gate.can_see(entity)
