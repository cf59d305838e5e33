"""The words that the page and the command share."""

from typing import NamedTuple

from lineage.flows.graphs import has_lineage
from lineage.flows.terms import members_of
from lineage.impact.answer import Impact, ImpactQuestion, impact_of


class Emptiness(NamedTuple):
    kind: str
    headline: str
    advice: str


def section_title(question: ImpactQuestion, *, first_hop: bool) -> str:
    if question.upstream:
        return "Feeds it directly" if first_hop else "Further upstream"
    return "Will fail" if first_hop else "Data affected"


def emptiness(impact: Impact) -> Emptiness:
    """Why an answer has no rows."""
    reader, question = impact.reader, impact.question
    if impact.hidden:
        return Emptiness("hidden", "Nothing that you may see.", "Ask an admin for access.")
    unfiltered = impact_of(reader, ImpactQuestion(question.entities, question.upstream))
    if unfiltered.total or unfiltered.hidden:
        return Emptiness("filtered", "Nothing passes these filters.", "Remove one to see more.")
    if any(len(members_of(reader, entity)) for entity in question.entities):
        advice = "Ask about the data that it stands for, which its overview lists."
        return Emptiness("term", "No data flows through a term or a grouping.", advice)
    if not all(has_lineage(reader, entity) for entity in question.entities):
        return Emptiness(
            "unknown",
            "No lineage was collected.",
            "No source has any flow into or out of this, so whether it is used is unknown.",
        )
    if question.upstream:
        return Emptiness("none", "Nothing feeds it.", "As far as the sources know, it starts here.")
    return Emptiness("none", "Nothing reads it.", "It has lineage, and no source knows a reader.")
