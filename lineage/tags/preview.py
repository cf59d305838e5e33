"""How many entities a tag or a block would reach or free, before it is set."""

from dataclasses import dataclass

import numpy as np

from catalog.arrays import Ints, ints
from catalog.models import Assignment, Block, Tag
from catalog.models.history import OPEN
from catalog.vocabulary import Role
from catalog.words import join_phrases, pluralise
from catalog.write.tags import BlockTarget, check_may_delete
from lineage.tags.entity_tags import EntityTags
from lineage.tags.flow import Blocks, spread_from

_NOUNS = {
    Role.FIELD: "column",
    Role.DATASET: "dataset",
    Role.PROCESS: "script part",
    Role.TERM: "term",
    Role.CONTAINER: "container",
}


@dataclass(frozen=True)
class Reach:
    total: int
    hidden: int
    may_hold: int
    in_words: str


def _reach(tagging: EntityTags, entities: Ints, may_hold: Ints) -> Reach:
    reader = tagging.reader
    shown = entities[reader.visible[entities]]
    counts = np.bincount(reader.state.role[shown], minlength=len(Role))
    phrases = [pluralise(int(counts[role]), noun) for role, noun in _NOUNS.items() if counts[role]]
    hidden = len(entities) - len(shown)
    phrases += [f"{hidden:,} hidden from you"] * bool(hidden)
    return Reach(len(shown), hidden, len(may_hold), join_phrases(phrases) or "nothing")


def would_reach(tagging: EntityTags, tag: int, entities: Ints) -> Reach:
    """Those that do not have the tag yet, apart from the entities themselves."""
    spreads = tagging.spreads
    spread = spread_from(spreads.snapshot, entities, spreads.blocks_of(tag))
    have = [
        entities,
        spreads.own(tag),
        spreads.of_tag[tag].inherited if tag in spreads.of_tag else ints(),
    ]
    new = (
        np.setdiff1d(reached, np.concatenate(have))
        for reached in (spread.inherited, spread.may_hold)
    )
    return _reach(tagging, *new)


def would_free(tagging: EntityTags, stop: BlockTarget) -> Reach:
    """Those that would lose at least one inherited tag."""
    spreads, freed, cleared = tagging.spreads, [ints()], [ints()]
    new = Blocks(*(ints([value]) for value in (0, stop.entity, stop.start, stop.tag, stop.origin)))
    for tag in tagging.kinds_in_use(stop.tag) if stop.tag else spreads.in_use:
        before = spreads.of_tag[tag]
        after = spread_from(
            spreads.snapshot, spreads.origins(tag), Blocks.joined([spreads.blocks_of(tag), new])
        )
        freed.append(np.setdiff1d(before.inherited, np.append(after.inherited, spreads.own(tag))))
        cleared.append(np.setdiff1d(before.may_hold, after.may_hold))
    return _reach(tagging, np.unique(np.concatenate(freed)), np.unique(np.concatenate(cleared)))


def what_deleting_touches(tagging: EntityTags, tag: Tag) -> str | None:
    check_may_delete(tagging.reader)
    assignments, blocks = (
        model.objects.filter(OPEN, tag=tag).count() for model in (Assignment, Block)
    )
    kinds = len(tagging.tags.family(tag.pk)) - 1
    if not (assignments or blocks or kinds):
        return None
    spread = tagging.spreads.of_tag.get(tag.pk)
    return (
        f"{tag} is on {pluralise(assignments, 'entity')}, is inherited by "
        f"{len(spread.inherited) if spread else 0:,} and has {pluralise(blocks, 'block')}."
        " These will end."
        + (
            f" Its {pluralise(kinds, 'kind')} will stay, without its blocks and attributes."
            * bool(kinds)
        )
    )
