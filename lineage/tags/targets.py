"""Finds what the form for tagging starts from: the entities to tag, and what one has now."""

from catalog.arrays import ints
from catalog.database.bulk import among, read_columns
from catalog.models import Assignment, Tag
from catalog.models.history import OPEN
from catalog.read.reader import CatalogReader
from catalog.read.search.results import SearchResults
from catalog.vocabulary import Role


def taggable_results(reader: CatalogReader, results: SearchResults) -> list[int]:
    """All that a search found, but for the statements and ports inside scripts."""
    found = results.matches.entity
    is_process = reader.state.role[found] == Role.PROCESS
    is_script_part = is_process & (reader.state.rolls_up_to[found] != found)
    taggable: list[int] = found[~is_script_part].tolist()
    return taggable


def open_assignment(reader: CatalogReader, tag: Tag, entity: int) -> Assignment | None:
    """The tag's assignment on an entity, even if it is outside its validity period."""
    reader.require_visible([entity])
    return Assignment.objects.filter(OPEN, tag=tag, entity=entity).order_by("automatic").first()


def already_tagged(tag: Tag, entities: list[int]) -> tuple[list[int], list[int]]:
    """Those of the entities that have the tag as their own; and those where it does not flow."""
    stored = Assignment.objects.filter(OPEN, tag=tag, entity__in=among(ints(entities)))
    having, propagates = read_columns(stored, "entity", "propagates")
    return sorted(set(having.tolist())), having[propagates == 0].tolist()
