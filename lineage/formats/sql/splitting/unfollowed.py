"""A part of a script that cannot be followed, such as an include whose file is missing."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from catalog.gaps import Cause
from lineage.formats.sql.gaps import gap_in
from lineage.formats.sql.parsing.parser import Command

if TYPE_CHECKING:
    from lineage.formats.sql.context import StatementContext


@dataclass(frozen=True)
class Unfollowed(Command):
    """Leaves a gap that concerns what a text names."""

    cause: Cause
    reason: str
    text: str
    is_listed: bool = True  # among the problems of the import

    def apply(self, context: "StatementContext") -> None:
        script = context.script
        line = context.statement.span.line
        if self.is_listed:
            script.errors.append((line, self.reason))
        script.gaps.append(gap_in(self.text, self.cause, self.reason, file=script.name, line=line))
