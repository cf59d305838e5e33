"""Lists all that has a tag or a kind of it, as far as one user may see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from catalog.arrays import Ints
from catalog.entity import EntityInfo
from catalog.lazy_list import LazyList
from catalog.models import Tag
from catalog.read.gaps.answers import Gaps
from catalog.read.reader import CatalogReader
from lineage.tags.entity_tags import EntityTags
from lineage.tags.holders import Holding
from lineage.tags.origins import describe_origins, origins_of


@dataclass(frozen=True)
class TaggedRow:
    entity: EntityInfo
    holding: str  # "own", "inherited" or "may hold"
    origins: list[EntityInfo]

    @property
    def inherited(self) -> bool:
        """Whether the tag comes from elsewhere, for certain or not."""
        return self.holding != "own"

    @property
    def origin_paths(self) -> list[str]:
        return [origin.path for origin in self.origins]


@dataclass(frozen=True)
class Tagged:
    """The holders of a tag. Each is listed or counted once, by the surest way that it holds it."""

    entity_tags: EntityTags
    tag: Tag
    own: Ints
    inherited: Ints
    may_hold: Ints
    hidden_own: int
    hidden_inherited: int
    hidden_may_hold: int
    all_holders: Ints  # the hidden ones too

    @property
    def revision(self) -> int:
        return self.entity_tags.reader.revision

    @property
    def entities(self) -> Ints:
        """The visible entities that certainly hold the tag, with its own holders first."""
        return np.concatenate([self.own, self.inherited])

    @property
    def total(self) -> int:
        return len(self.own) + len(self.inherited)

    @property
    def hidden(self) -> int:
        """How many hidden entities certainly hold the tag."""
        return self.hidden_own + self.hidden_inherited

    @property
    def may_hold_total(self) -> int:
        return len(self.may_hold)

    @cached_property
    def gaps(self) -> Gaps:
        """The gaps that concern a holder, through which the tag may flow further."""
        return gaps_of_holders(self.entity_tags.reader, self.all_holders)

    def certain_rows(self) -> LazyList[TaggedRow]:
        return self.lazy_rows(self.entities)

    def possible_holders(self) -> LazyList[EntityInfo]:
        return self.entity_tags.reader.describe_lazily(self.may_hold)

    def all_rows(self) -> list[TaggedRow]:
        """The rows of the certain holders, and then of those that may hold the tag."""
        return self.rows(self.entities) + self.rows(self.may_hold, uncertain=True)

    def lazy_rows(self, entities: Ints, *, uncertain: bool = False) -> LazyList[TaggedRow]:
        return LazyList(len(entities), lambda page: self.rows(entities[page], uncertain=uncertain))

    def rows(self, entities: Ints, *, uncertain: bool = False) -> list[TaggedRow]:
        """Describe holders with their origins. Pass `uncertain` for those from `may_hold`."""
        reader = self.entity_tags.reader
        kinds = self.entity_tags.kinds_in_use(self.tag.pk)
        origin_ids = origins_of(self.entity_tags, kinds, entities, uncertain=uncertain)
        origins = describe_origins(reader, origin_ids)
        own = set(self.own.tolist())
        other_holding = "may hold" if uncertain else "inherited"
        return [
            TaggedRow(entity, "own" if entity.id in own else other_holding, origins[entity.id])
            for entity in reader.describe(entities)
        ]


def gaps_of_holders(reader: CatalogReader, holders: Ints) -> Gaps:
    """A dataset's tag leaves it by any of its columns, so all below a holder counts."""
    tree = reader.state.tree
    below = tree.descendants(holders[tree.size[holders] > 1])
    return reader.gaps_concerning(np.concatenate([holders, below]))


def tagged(entity_tags: EntityTags, tag: Tag) -> Tagged:
    own = entity_tags.holders(tag.pk, Holding.OWN)
    inherited = entity_tags.holders(tag.pk, Holding.INHERITED)
    inherited = np.setdiff1d(inherited, own, assume_unique=True)
    may_hold = entity_tags.holders(tag.pk, Holding.MAY_HOLD)
    may_hold = np.setdiff1d(may_hold, np.append(own, inherited), assume_unique=True)

    visible = entity_tags.reader.visible
    visible_own = own[visible[own]]
    visible_inherited = inherited[visible[inherited]]
    visible_may_hold = may_hold[visible[may_hold]]
    return Tagged(
        entity_tags=entity_tags,
        tag=tag,
        own=visible_own,
        inherited=visible_inherited,
        may_hold=visible_may_hold,
        hidden_own=len(own) - len(visible_own),
        hidden_inherited=len(inherited) - len(visible_inherited),
        hidden_may_hold=len(may_hold) - len(visible_may_hold),
        all_holders=np.concatenate([own, inherited, may_hold]),
    )
