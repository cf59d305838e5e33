"""Checks that a statement's lineage accounts for the names in it, and makes gaps where not."""

from catalog.gaps import Cause
from lineage.formats.sql.context import StatementContext
from lineage.formats.sql.outline import Outline


def audit(context: StatementContext, outline: Outline) -> None:
    """Add the gaps of a statement that has been replayed without an error."""
    if not context.uses.is_complete:
        reason = " ".join(dict.fromkeys(context.uses.warnings)) or Cause.UNRESOLVED.sentence
        context.add_gap(Cause.UNRESOLVED, reason)
