"""Prints the gaps of an answer."""

from catalog.words import pluralise
from headwater.cli.output import print_text

_GAPS_SHOWN = 10


def print_gaps(answer: object) -> None:
    """Print the first of an answer's `gaps`, and count the others."""
    from lineage.gaps.serializers import WithGapsSerializer
    from lineage.gaps.summary import gap_notes
    from lineage.serializers import serialize

    gaps = serialize(WithGapsSerializer, answer, gap_page=slice(_GAPS_SHOWN))
    total = gaps["gap_counts"]["total"]
    lines = gap_notes(gaps, _GAPS_SHOWN)
    if total:
        where = " --json lists all." if total > _GAPS_SHOWN else ""
        print_text(f"\nThis may not be all, because of {pluralise(total, 'gap')}.{where}", "yellow")
        lines = [f"  {line}" for line in lines]
    elif lines:
        print_text()
    for line in lines:
        print_text(line)
