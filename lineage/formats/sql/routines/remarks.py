"""The gaps and problems that some code has left on its script, apart from that script."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Self

from catalog.gaps import Cause, Gap, gap_key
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
    places: dict[object, dict[str, Gap]] = defaultdict(dict)
    for gap in script.gaps:
        is_variant = gap.cause == Cause.BUILT_AT_RUN_TIME
        place = (gap.line,) if is_variant else (gap.key, None if gap.is_latent else gap.line)
        places[place].setdefault(gap.key, gap)
    script.gaps = [_as_one(list(variants.values())) for variants in places.values()]
    script.errors = list(dict.fromkeys(script.errors))
    script.warnings = list(dict.fromkeys(script.warnings))


def _as_one(variants: list[Gap]) -> Gap:
    """Make one gap of those for the texts that one string may have."""
    if len(variants) == 1:
        return variants[0]
    return replace(
        variants[0],
        key=gap_key(variants[0].cause, " ".join(sorted(gap.key for gap in variants))),
        tables=tuple(sorted({name for gap in variants for name in gap.tables})),
        columns=tuple(sorted({name for gap in variants for name in gap.columns})),
    )
