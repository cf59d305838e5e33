"""What a check finds. These stand apart from the check itself, which is slow to import."""

from dataclasses import dataclass, field

from catalog.entity import EntityInfo
from lineage.impact.answer import ImpactRow

SAFE = "safe"
UNKNOWN = "unknown"
BREAKS = "breaks"
VERDICTS = (SAFE, UNKNOWN, BREAKS)  # from the best to the worst


@dataclass(frozen=True)
class Breakage:
    """A dataset or a script that a change breaks."""

    entity: EntityInfo
    why: str
    owners: list[str]
    tags: list[str]


@dataclass(frozen=True)
class CheckedChange:
    """One change that a migration makes, and what follows from it."""

    statement: str
    file: str
    line: int
    action: str
    verdict: str
    reasons: list[str]  # for the verdict, other than what is listed in `breaks`
    entity: EntityInfo | None = None  # what is changed, if it was found
    owners: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    breaks: list[Breakage] = field(default_factory=list)
    hidden_breaks: int = 0
    affected: list[ImpactRow] = field(default_factory=list)
    hidden: int = 0  # how many more are affected, which the user may not see


@dataclass(frozen=True)
class CheckResult:
    changes: list[CheckedChange]
    revision: int

    @property
    def verdict(self) -> str:
        """The worst verdict of any change."""
        return max((change.verdict for change in self.changes), key=VERDICTS.index, default=SAFE)
