"""What the check notes about one change, before it knows how the migration goes on."""

from dataclasses import dataclass, field

import numpy as np

from catalog.arrays import Ints, Mask, ints
from lineage.formats.sql.schema.alterations import Action
from lineage.needs.dependents import Needs

MAY_BE_HIDDEN = "Part of the catalog is hidden from you, and it may be there."


@dataclass(frozen=True)
class Place:
    """A statement of the migration."""

    file: str = ""
    line: int = 0
    statement: str = ""
    number: int = 0  # in the order in which they run


@dataclass(frozen=True)
class Suspects:
    """Things that a change may harm. The sentence has `{}` in place of their names."""

    sentence: str
    needs: Needs


@dataclass(eq=False)
class Finding:
    place: Place
    action: Action
    entity: int = 0  # what is changed, if the catalog has it
    assurance: str = "Nothing that was loaded needs it."  # the reason, if it turns out safe
    failures: list[str] = field(default_factory=list)  # why it fails, beside `needs`
    doubts: list[str] = field(default_factory=list)
    suspects: list[Suspects] = field(default_factory=list)
    # What fails afterwards, unless the migration mends it.
    needs: Needs = field(default_factory=Needs.none)
    # What makes the database refuse the statement, unless it is out of the way by then.
    obstacles: Needs = field(default_factory=Needs.none)
    certain: list[Needs] = field(default_factory=list)  # of what the migration itself defines
    concerned: Ints = field(default_factory=ints)  # a gap about any of these is a doubt
    reshaped: Ints = field(default_factory=ints)  # so is one that takes all columns of these
    needs_lineage: Ints = field(default_factory=ints)  # each is a doubt if no flow touches it
    has_impact: bool = True  # whether all that lies downstream of the entity is affected

    def add_needs(self, needs: Needs, is_obstacle: Mask | None = None) -> None:
        if is_obstacle is not None and is_obstacle.any():
            self.obstacles = Needs.joined([self.obstacles, needs[is_obstacle]])
            needs = needs[~is_obstacle]
        if len(needs):
            self.needs = Needs.joined([self.needs, needs])

    def suspect(self, sentence: str, needs: Needs) -> None:
        if len(needs):
            self.suspects.append(Suspects(sentence, needs))

    def rests_on(self, entities: Ints, *datasets: int) -> None:
        """Note that "safe" takes knowing every use of these entities, in these datasets."""
        self.concerned = np.append(self.concerned, entities)
        self.needs_lineage = np.append(self.needs_lineage, ints(datasets))
