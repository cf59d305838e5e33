"""The gaps and problems that some code has left on its script, apart from that script."""

from dataclasses import dataclass, field, replace
from typing import Self

from catalog.gaps import Gap
from lineage.formats.sql.model import Script

Counts = tuple[int, int, int]


@dataclass(frozen=True)
class Remarks:
    gaps: list[Gap] = field(default_factory=list)
    errors: list[tuple[int, str]] = field(default_factory=list)
    warnings: list[tuple[int, str]] = field(default_factory=list)

    @staticmethod
    def counts(script: Script) -> Counts:
        return len(script.gaps), len(script.errors), len(script.warnings)

    @classmethod
    def since(cls, script: Script, before: Counts) -> Self:
        """Return what a script has gained since it had those counts."""
        gaps, errors, warnings = before
        return cls(script.gaps[gaps:], script.errors[errors:], script.warnings[warnings:])

    @classmethod
    def taken_from(cls, script: Script, before: Counts) -> Self:
        """Take away what a script has gained since it had those counts, and return it."""
        remarks = cls.since(script, before)
        gaps, errors, warnings = before
        del script.gaps[gaps:], script.errors[errors:], script.warnings[warnings:]
        return remarks

    def at_line(self, line: int) -> Self:
        return type(self)(
            [replace(gap, line=line) for gap in self.gaps],
            [(line, message) for _, message in self.errors],
            [(line, message) for _, message in self.warnings],
        )

    def add_to(self, script: Script) -> None:
        script.gaps += self.gaps
        script.errors += self.errors
        script.warnings += self.warnings

    def remove_from(self, script: Script) -> None:
        for gap in self.gaps:
            script.gaps.remove(gap)
        for problems, own in ((script.errors, self.errors), (script.warnings, self.warnings)):
            for problem in own:
                problems.remove(problem)


def drop_repeats(script: Script) -> None:
    """Keep each gap and problem once. Loops and calls come to one statement several times."""
    script.gaps = list(
        {(gap.key, 0 if gap.is_latent else gap.line): gap for gap in script.gaps}.values()
    )
    script.errors = list(dict.fromkeys(script.errors))
    script.warnings = list(dict.fromkeys(script.warnings))
