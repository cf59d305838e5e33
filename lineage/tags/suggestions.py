"""The review queue: columns that probably hold personal data, and those that still may."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
from django.db import transaction
from django.db.models import F, Q

from catalog.arrays import Ints, ints
from catalog.database import text_index
from catalog.database.bulk import read_columns
from catalog.models import Assignment, Revision, SearchText, Tag
from catalog.read.reader import CatalogReader
from catalog.snapshot.postings import postings_of
from catalog.snapshot.redirects import follow_redirects
from catalog.vocabulary import Role
from catalog.write.editor import Editor
from catalog.write.tags import AssignmentOptions, assign
from lineage.tags.entity_tags import EntityTags, entity_tags_of
from lineage.tags.flow import spread_from
from lineage.tags.models import Leftover, LossCheck, Rejection
from lineage.tags.personal_data import PHRASES, Guess, guess
from lineage.tags.propagation import Holding

_guessed: dict[str, dict[int, Guess]] = {}  # for the latest snapshot alone


@dataclass(frozen=True)
class Suggestion:
    entity: int
    tag: Tag
    reason: str
    is_leftover: bool = False


def suggestions(tagging: EntityTags) -> list[Suggestion]:
    """What may still hold a tag, then guesses. A column that would inherit needs no suggestion."""
    note_losses()
    reader = tagging.reader
    judged, tags = read_columns(Rejection.objects.all(), "entity_id", "tag_id")
    judged = follow_redirects(judged, reader.revision)  # a verdict outlasts a rename
    rejected = set(zip(judged.tolist(), tags.tolist(), strict=True))
    candidates: dict[int, dict[int, Suggestion]] = defaultdict(dict)
    for entity, found in _guesses(reader).items():
        if tag := tagging.tags.find(found.tag):
            candidates[tag.pk][entity] = Suggestion(entity, tag, found.reason)
    for left in Leftover.objects.filter(revision__lte=reader.revision):
        if tag := tagging.tags.by_id.get(left.tag_id):
            reason = f"It may still hold {tag}, which it inherited until revision {left.revision}."
            candidates[tag.pk][left.entity_id] = Suggestion(
                left.entity_id, tag, reason, is_leftover=True
            )
    queue = []
    for tag_id, by_entity in candidates.items():
        entities = ints(
            sorted(e for e in by_entity if reader.visible[e] and (e, tag_id) not in rejected)
        )
        queue += [
            by_entity[entity] for entity in _origins_among(tagging, tag_id, entities).tolist()
        ]
    return sorted(queue, key=lambda suggestion: (not suggestion.is_leftover, suggestion.entity))


def suggestions_as_json(reader: CatalogReader, queue: list[Suggestion]) -> list[dict[str, Any]]:
    entities = reader.describe([suggestion.entity for suggestion in queue])
    return [
        entity.as_json() | {"tag": suggestion.tag.name, "reason": suggestion.reason}
        for entity, suggestion in zip(entities, queue, strict=True)
    ]


def _origins_among(tagging: EntityTags, tag: int, entities: Ints) -> Ints:
    spreads, blocks = tagging.spreads, tagging.spreads.blocks_of(tag)
    # What has PII is not asked about Email, and a block is a verdict too.
    settled = [
        spreads.holders(held, holding)
        for held in tagging.tags.ancestors(tag)
        if held in spreads.of_tag
        for holding in (Holding.OWN, Holding.INHERITED)
    ]
    blocked = tagging.reader.state.tree.descendants(blocks.entity[blocks.start == 0])
    waiting = np.setdiff1d(entities, np.concatenate([blocked, *settled]))
    origins = np.setdiff1d(waiting, spread_from(spreads.snapshot, waiting, blocks).inherited)
    chosen = [origins]
    while len(waiting):
        covered = np.append(chosen[-1], spread_from(spreads.snapshot, chosen[-1], blocks).inherited)
        waiting = np.setdiff1d(waiting, covered)
        chosen.append(
            waiting[:1]
        )  # in a cycle each inherits from the others, so one stands for all
    return np.concatenate(chosen)


def _guesses(reader: CatalogReader) -> dict[int, Guess]:
    key = reader.snapshot.key
    if (found := _guessed.get(key)) is None:
        whole = CatalogReader.unrestricted(reader.snapshot)
        columns = _columns_with_a_telling_word(whole)
        facts = whole.properties(columns)
        guesses = (
            (c.id, guess(c.name, c.rolls_up_to.name, facts[c.id])) for c in whole.describe(columns)
        )
        found = {entity: made for entity, made in guesses if made}
        _guessed.clear()
        _guessed[key] = found
    return found


def _columns_with_a_telling_word(reader: CatalogReader) -> Ints:
    spellings = {" name "} | {
        f" {joint.join(phrase)} " for _, phrase in PHRASES for joint in (" ", "")
    }
    (texts,) = read_columns(
        SearchText.objects.filter(reduce(or_, map(text_index.containing, spellings))), "id"
    )
    postings = postings_of(reader.snapshot)
    texts = texts[texts < len(postings.letters)]
    described = reader.state.rows.claims.entity[postings.claims_by_properties.of(texts)]
    entities = np.union1d(postings.entities_by_name.of(texts), described)
    return ints(entities[reader.visible[entities] & (reader.state.role[entities] == Role.FIELD)])


def decide(
    reader: CatalogReader, pairs: Iterable[tuple[int, Tag]], editor: Editor, *, accept: bool
) -> None:
    by_tag = defaultdict(list)
    for entity, tag in pairs:
        by_tag[tag].append(entity)
    for tag, entities in by_tag.items():
        if accept:
            assign(reader, entities, tag, AssignmentOptions(), editor)
        else:
            rows = (
                Rejection(entity_id=e, tag_id=tag.pk, author=editor.name)
                for e in reader.require_visible(entities).tolist()
            )
            Rejection.objects.bulk_create(rows, ignore_conflicts=True)


def note_losses() -> None:
    """Compares tags before and after each removal not yet looked at, so a crash loses none."""
    first_tagged = Assignment.objects.order_by("id").values_list("since", flat=True).first()
    if first_tagged is None:
        return
    checked = LossCheck.objects.order_by("revision").last()
    later = Q(id__gt=checked.revision if checked else first_tagged, lineage=F("id"))
    removes = Q(counts__entities__removed__gt=0) | Q(counts__edges__removed__gt=0)
    for revision in (
        Revision.objects.filter(later, removes).order_by("id").values_list("id", flat=True)
    ):
        earlier, later_view = (
            CatalogReader.unrestricted(revision - 1),
            CatalogReader.unrestricted(revision),
        )
        # Both on one day, so that a validity period running out is no change of lineage.
        earlier = replace(earlier, snapshot=replace(earlier.snapshot, day=later_view.snapshot.day))
        before, after = entity_tags_of(earlier), entity_tags_of(later_view)
        state, leftovers = after.reader.state, []
        for tag in before.spreads.in_use:
            still = after.spreads.of_tag[tag].inherited if tag in after.spreads.of_tag else ints()
            lost = np.setdiff1d(before.spreads.of_tag[tag].inherited, still)
            lost = lost[state.alive[lost] & (state.role[lost] == Role.FIELD)]
            leftovers += [
                Leftover(entity_id=e, tag_id=tag, revision=revision) for e in lost.tolist()
            ]
        with transaction.atomic():
            Leftover.objects.bulk_create(leftovers, batch_size=2_000, ignore_conflicts=True)
            LossCheck.objects.get_or_create(revision=revision)
