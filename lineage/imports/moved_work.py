"""Tells what an import or an undo does to people's work on the parts of scripts."""

from catalog.read.reader import CatalogReader
from catalog.words import pluralise
from catalog.write.parts.following import Following

_MOST_NAMED = 20


def notes_of(following: Following) -> list[str]:
    if not following.followed:
        return []
    parts = pluralise(len(following.followed), "script part")
    return [f"Lines have moved, and people's work follows them for {parts}."]


def warnings_of(reader: CatalogReader, left: list[int]) -> list[str]:
    """A warning for each of the first parts whose work cannot follow."""
    warnings = [
        f"People's work on {part.path} cannot follow: no one part of the new script is surely "
        "the same. Health lists it from this revision on."
        for part in reader.with_vanished().describe(left[:_MOST_NAMED])
    ]
    if more := len(left) - len(warnings):
        warnings.append(f"Nor can the work on {pluralise(more, 'more part')}.")
    return warnings
