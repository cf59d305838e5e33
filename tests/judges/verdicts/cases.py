"""Puts each migration to Headwater and to a database, and makes a disagreement small."""

from dataclasses import dataclass, replace
from itertools import count, islice

from lineage.check.results import SAFE
from lineage.check.verdicts import check_migration
from lineage.formats.base import SqlOptions
from tests.judges.catalogs import catalog_of_texts
from tests.judges.databases import RefusalError
from tests.judges.verdicts.estates import generate_estate
from tests.judges.verdicts.harm import Harm, Judge
from tests.judges.verdicts.migrations import generate_migration, statements_of
from tests.judges.verdicts.model import Change, Script

CRASH = "crash"  # in place of a verdict


@dataclass(frozen=True)
class Case:
    name: str  # dialect/seed/estate/migration
    dialect: str
    scripts: list[Script]
    changes: list[Change]
    verdict: str = ""
    reasons: tuple[str, ...] = ()
    harm: Harm | None = None

    @property
    def migration(self):
        return "".join(f"{statement};\n" for statement in statements_of(self.changes))

    @property
    def is_wrong(self):
        return self.verdict == CRASH or (self.verdict == SAFE and self.harm is not None)

    @property
    def is_needless(self):
        return self.verdict not in (SAFE, CRASH) and self.harm is None

    def __str__(self):
        harm = f"{self.harm.kind}: {self.harm.detail}" if self.harm else "no harm"
        lines = [f"-- {self.name}: {self.verdict}, but {harm}"]
        lines += [f"--   {reason}" for reason in self.reasons]
        for script in self.scripts:
            lines.append(f"{script.text.rstrip()}  -- {script.name}.sql")
        return "\n".join([*lines, "-- The migration:", self.migration])


def _catalog_of(scripts, dialect):
    return catalog_of_texts({script.name: script.text for script in scripts}, dialect)


def _decided(case, reader, judge):
    harm = judge.harm_of(case.changes)
    try:
        result = check_migration(reader, [("m.sql", case.migration)], SqlOptions(case.dialect))
    except Exception as error:  # a crash is a finding, to be shrunk like the others
        return replace(case, verdict=CRASH, reasons=(repr(error),), harm=harm)
    reasons = []
    for change in result.changes:
        if change.verdict == result.verdict:
            reasons += [f"{each.entity.parts[-1]}: {each.why}" for each in change.breaks]
            reasons += change.reasons
    return replace(case, verdict=result.verdict, reasons=tuple(reasons), harm=harm)


def _cases(database, seed, per_estate):
    dialect = database.dialect
    for number in count():
        name = f"{dialect}/{seed}/{number}"
        estate = generate_estate(name, dialect)
        try:
            judge = Judge(database, estate.scripts)
        except RefusalError:
            continue
        with _catalog_of(estate.scripts, dialect) as (reader, _):
            cases = []
            for each in range(per_estate):
                changes = generate_migration(f"{name}/{each}", estate)
                case = Case(f"{name}/{each}", dialect, estate.scripts, changes)
                cases.append(_decided(case, reader, judge))
        yield from cases


def try_cases(database, seed, total, per_estate=20):
    """Decided cases. The same arguments give the same estates and migrations."""
    return list(islice(_cases(database, seed, per_estate), total))


def shrink(database, case):
    """Leave out each change and each script without which the disagreement stays the same."""
    for part in ("changes", "scripts"):
        for item in reversed(getattr(case, part)):
            rest = [other for other in getattr(case, part) if other is not item]
            smaller = rest and _tried_again(database, replace(case, **{part: rest}))
            if smaller and _finding(smaller) == _finding(case):
                case = smaller
    return case


def _finding(case):
    if case.harm:
        return case.verdict, case.harm.kind, case.harm.detail[:20]
    return case.verdict, case.reasons[:1]


def _tried_again(database, case):
    try:
        judge = Judge(database, case.scripts)
    except RefusalError:
        return None
    with _catalog_of(case.scripts, case.dialect) as (reader, _):
        return _decided(case, reader, judge)
