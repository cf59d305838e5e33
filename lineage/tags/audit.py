"""The download for an audit: all that has a tag, and what an auditor needs to trust that list."""

from django.db.models import F

from catalog.entity import HIDDEN
from catalog.models import Revision
from catalog.read.reader import CatalogReader
from lineage.gaps.sheet import gap_sheet
from lineage.spreadsheets import Cell
from lineage.tags.blocks import BlockList, blocks_of_tag
from lineage.tags.serializers import BlockSerializer
from lineage.tags.tagged import Tagged, TaggedRow

Sheet = list[tuple[Cell, ...]]  # the first row is the header


def audit_sheets(tagged: Tagged) -> dict[str, Sheet]:
    blocks = blocks_of_tag(tagged.entity_tags, tagged.tag)
    return {
        "About": _about_sheet(tagged, blocks),
        "Sources": _sources_sheet(tagged.entity_tags.reader),
        "Blocks": _blocks_sheet(blocks),
        "Entities": _entities_sheet(tagged.all_rows()),
        "Gaps": gap_sheet(tagged.gaps),
    }


def _about_sheet(tagged: Tagged, blocks: BlockList) -> Sheet:
    entity_tags = tagged.entity_tags
    kinds = [entity_tags.tags.get(kind).name for kind in entity_tags.kinds_in_use(tagged.tag.pk)]
    return [
        ("fact", "value"),
        ("tag", tagged.tag.name),
        ("with its kinds", ", ".join(kinds)),
        ("revision", tagged.revision),
        ("as of", entity_tags.reader.snapshot.day.isoformat()),
        ("rows", tagged.total + tagged.may_hold_total),
        ("rows hidden from the reader", tagged.hidden + tagged.hidden_may_hold),
        ("blocks hidden from the reader", blocks.hidden),
        ("gaps through which it may flow further", tagged.gaps.total),
        ("gaps hidden from the reader", tagged.gaps.hidden),
        ("gaps that a steward accepted", tagged.gaps.accepted),
        ("places that run SQL which was not given", tagged.gaps.open_ended),
    ]


def _sources_sheet(reader: CatalogReader) -> Sheet:
    """List every import so far, since one that only adds leaves the earlier ones valid."""
    imports = Revision.objects.filter(id__lte=reader.revision, lineage=F("id"))
    sheet: Sheet = [("source", "revision", "time", "files", "sha256")]
    for revision in imports.select_related("source").order_by("source__name", "-id"):
        source = reader.source_name(revision.source)
        # A file's name gives away as much as its source's.
        files = revision.summary if source else HIDDEN.name
        time = revision.made_at.isoformat(timespec="seconds")
        sheet.append((source or HIDDEN.name, revision.id, time, files, revision.file_hash))
    return sheet


def _blocks_sheet(blocks: BlockList) -> Sheet:
    sheet: Sheet = [("at", "edge from", "only from origin", "tag", "reason", "author", "revision")]
    sheet += [tuple(block.values()) for block in BlockSerializer(blocks.shown, many=True).data]
    return sheet


def _entities_sheet(rows: list[TaggedRow]) -> Sheet:
    sheet: Sheet = [("path", "type", "role", "holding", "origins")]
    for row in rows:
        origins = "\n".join(row.origin_paths)
        sheet.append((row.entity.path, row.entity.type, row.entity.role, row.holding, origins))
    return sheet
