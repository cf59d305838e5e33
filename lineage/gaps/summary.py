"""Puts an answer's gaps into words. It works on the JSON, which is all that a server sends."""

from typing import Any

from catalog.words import pluralise

Json = dict[str, Any]


def gap_sentence(gap: Json) -> str:
    """Such as "load.sql, line 3: This statement is not understood."."""
    location = f"{gap['file']}, line {gap['line']}" if gap["line"] else gap["file"]
    return f"{location}: {gap['reason']}"


def gap_notes(answer: Json, most: int = 5) -> list[str]:
    """A line for each of an answer's first gaps, and then for those that it only counts."""
    counts = answer["gap_counts"]
    lines = [gap_sentence(gap) for gap in answer["gaps"][:most]]
    if more := counts["total"] - len(lines):
        lines.append(f"And {pluralise(more, 'more gap')}.")
    return lines + count_notes(counts)


def count_notes(counts: Json) -> list[str]:
    """A sentence for each kind of gap that an answer counts and does not list."""
    lines = []
    if counts["hidden"]:
        lines.append(f"In what you may not see: {pluralise(counts['hidden'], 'gap')}.")
    if counts["accepted"]:
        lines.append(
            f"Accepted by a steward, and not listed: {pluralise(counts['accepted'], 'gap')}."
        )
    if counts["open_ended"]:
        places = pluralise(counts["open_ended"], "place")
        lines.append(f"In {places}, SQL is run that was not given. It could use anything.")
    return lines
