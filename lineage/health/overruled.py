"""Finds what people wrote on one entity, and lost when it became one with another.

Where both had a value, the survivor's stays. The other is listed until someone changes that.
"""

from collections.abc import Iterator
from typing import Any, TypeVar

from django.db.models import Exists, OuterRef

from catalog.arrays import ints
from catalog.database.bulk import among
from catalog.entity import EntityInfo
from catalog.models import Assignment, Claim, Redirect, Source
from catalog.models.history import valid_at
from catalog.read.reader import CatalogReader
from catalog.vocabulary import ACCEPTED_GAPS, INTERNAL
from catalog.words import join_phrases
from catalog.write.properties import properties_in
from lineage.health.findings import Findings, findings_about

Row = TypeVar("Row", Claim, Assignment)


def overruled_edits(reader: CatalogReader) -> Findings:
    found = [*_overruled(reader, Claim), *_overruled(reader, Assignment)]

    def message(position: int, survivor: EntityInfo) -> str:
        _, revision, names = found[position]
        return (
            f"Revision {revision} merged another into it, and kept its own "
            f"{join_phrases(names)} over what people had written there."
        )

    survivors = ints([survivor for survivor, _, _ in found])
    return findings_about(reader, survivors, message, or_vanished=True)


def _overruled(reader: CatalogReader, model: type[Row]) -> Iterator[tuple[int, int, list[str]]]:
    """Each survivor, the revision of its merge, and the names of the values that were lost."""
    by_people = model.objects.filter(source__name=Source.PEOPLE)
    merges = Redirect.objects.filter(valid_at(reader.revision))
    was_merged = Exists(merges.filter(old=OuterRef("entity"), since=OuterRef("until")))
    ended = list(by_people.filter(was_merged, until__isnull=False).order_by("id"))
    survivors = reader.follow_redirects([row.entity_id for row in ended]).tolist()
    valid = by_people.filter(valid_at(reader.revision), entity__in=among(ints(survivors)))
    current = {(row.entity_id, getattr(row, "tag_id", 0)): row for row in valid}
    for old, survivor in zip(ended, survivors, strict=True):
        new = current.get((survivor, getattr(old, "tag_id", 0)))
        if new is None:
            continue
        kept = _values_of(new)
        lost = [name for name, value in _values_of(old).items() if kept.get(name) != value]
        merged_in = old.until_id or 0
        if lost and not _is_edited_after(new, merged_in):
            yield survivor, merged_in, lost


def _is_edited_after(row: Claim | Assignment, revision: int) -> bool:
    """Whether a later edit wrote the row, as against a merge, an import or an undo moving it."""
    written = row.since
    is_merge = Redirect.objects.filter(since=written).exists()
    is_edit = written.source_id == row.source_id and not is_merge and not written.undoes_id
    return written.id > revision and is_edit


def _values_of(row: Claim | Assignment) -> dict[str, Any]:
    if isinstance(row, Assignment):
        values = {"flow setting": row.propagates, **row.attributes}
        if row.valid_from or row.valid_until:
            values["validity period"] = (row.valid_from, row.valid_until)
        return {f"{name} of {row.tag}": value for name, value in values.items()}
    return {
        name.removeprefix(INTERNAL): values
        for name, values in properties_in(row).items()
        if name == ACCEPTED_GAPS or not name.startswith(INTERNAL)
    }
