"""Checks of what pipelines report."""

from collections import defaultdict
from datetime import timedelta

import numpy as np
from django.utils import timezone

from catalog.arrays import Ints, ints, mask_of
from catalog.models import Source
from catalog.read.reader import CatalogReader
from catalog.vocabulary import Role
from catalog.words import pluralise
from lineage.health.findings import Finding, Findings
from lineage.runs.models import Delivery

_LONG_WAIT = timedelta(minutes=5)


def unapplied_reports(reader: CatalogReader) -> Findings:
    if reader.restricted:
        return Findings.of([])
    failed = Delivery.objects.exclude(error="").defer("body").order_by("-id")
    found = [
        Finding(None, f"A report from {d.author} on {d.received_at:%Y-%m-%d} failed: {d.error}")
        for d in failed
    ]
    late = Delivery.objects.filter(error="", received_at__lt=timezone.now() - _LONG_WAIT).count()
    return Findings.of(
        [Finding(None, f"No worker has taken up {pluralise(late, 'report')}.")] * bool(late) + found
    )


def look_alikes(reader: CatalogReader) -> Findings:
    """A dataset that only runs know, and a like-named one with its columns or its schema."""
    state, claims = reader.state, reader.state.rows.claims
    programs = list(Source.objects.filter(kind=Source.Kind.PROGRAM).values_list("id", flat=True))
    of_programs = np.isin(claims.source, programs)
    datasets = np.flatnonzero(reader.visible & (state.role == Role.DATASET) & bool(programs))
    reported = mask_of(claims.entity[of_programs], len(state.alive))
    reported &= ~mask_of(claims.entity[~of_programs & (claims.type != 0)], len(state.alive))
    by_name = defaultdict(list)
    for entity, name in zip(datasets.tolist(), reader.names(datasets), strict=True):
        by_name[name.casefold()].append(entity)
    pairs = [
        (one, other)
        for group in by_name.values()
        for one in (entity for entity in group if len(group) > 1 and reported[entity])
        for other in group
        if (other < one or not reported[other]) and _look_alike(reader, one, other)
    ]
    ones, others = (ints([pair[side] for pair in pairs]) for side in (0, 1))
    return Findings.about(reader, lambda _, other: f"It looks like {other.path}.", ones, others)


def _look_alike(reader: CatalogReader, one: int, other: int) -> bool:
    tree = reader.state.tree
    if reader.state.provider[one] == reader.state.provider[other]:
        return False
    own, theirs = (_folded(reader, reader.children(entity)) for entity in (one, other))
    if own and theirs:
        return len(own & theirs) * 2 > min(len(own), len(theirs))
    return len(_folded(reader, tree.parent[[one, other]])) == 1


def _folded(reader: CatalogReader, entities: Ints) -> set[str]:
    return {name.casefold() for name in reader.names(entities)}
