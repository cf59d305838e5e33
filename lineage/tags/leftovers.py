"""Records the columns that lost an inherited tag to a change of lineage, but may hold its data."""

from dataclasses import replace

import numpy as np
from django.db import transaction
from django.db.models import F, Q

from catalog.models import Assignment, Revision
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Role
from lineage.tags.entity_tags import entity_tags_of
from lineage.tags.models import Leftover, LossCheck


def record_leftovers() -> None:
    """Check each revision that removed lineage and is not yet checked, so a crash skips none."""
    first_tagged = Assignment.objects.order_by("id").values_list("since", flat=True).first()
    if first_tagged is None:
        return
    last_check = LossCheck.objects.order_by("revision").last()
    checked_until = last_check.revision if last_check else first_tagged
    removes_lineage = Q(counts__entities__removed__gt=0) | Q(counts__edges__removed__gt=0)
    unchecked = Revision.objects.filter(removes_lineage, id__gt=checked_until, lineage=F("id"))
    for revision in unchecked.order_by("id").values_list("id", flat=True):
        leftovers = _leftovers_of(revision)
        with transaction.atomic():
            Leftover.objects.bulk_create(leftovers, batch_size=2_000, ignore_conflicts=True)
            LossCheck.objects.get_or_create(revision=revision)


def _leftovers_of(revision: int) -> list[Leftover]:
    earlier = CatalogReader.unrestricted(revision - 1)
    later = CatalogReader.unrestricted(revision)
    # Read both on one day, so that a validity period which runs out is no change of lineage.
    earlier = CatalogReader.unrestricted(replace(earlier.snapshot, day=later.snapshot.day))
    before = entity_tags_of(earlier).propagation
    after = entity_tags_of(later).propagation

    leftovers = []
    for tag in before.in_use:
        lost = np.setdiff1d(before.inherited(tag), after.inherited(tag))
        columns = lost[later.visible[lost] & (later.state.role[lost] == Role.FIELD)]
        leftovers += [
            Leftover(entity_id=column, tag_id=tag, revision=revision) for column in columns.tolist()
        ]
    return leftovers
