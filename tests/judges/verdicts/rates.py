"""How often the verdicts were wrong or needless, and in which kinds of case."""

import re
from collections import defaultdict

from lineage.check.results import BREAKS, SAFE, UNKNOWN

_HEADER = (
    '| Database | Migrations | Harmful | Called "safe" | Wrongly "safe" '
    '| Needless "unknown" | Needless "breaks" |\n|---|---|---|---|---|---|---|'
)


def needless_share(cases, verdict):
    """The share of the harmless migrations that got this verdict."""
    verdicts = [case.verdict for case in cases if not case.harm]
    return verdicts.count(verdict) / max(len(verdicts), 1)


def table_of(cases):
    groups = defaultdict(list)
    for case in cases:
        groups[case.dialect].append(case)
    rows = [_HEADER]
    for title, group in (groups | {"all": cases}).items():
        cells = [
            title,
            len(group),
            sum(case.harm is not None for case in group),
            sum(case.verdict == SAFE for case in group),
            sum(case.is_wrong for case in group),
            f"{needless_share(group, UNKNOWN):.1%}",
            f"{needless_share(group, BREAKS):.1%}",
        ]
        rows.append(f"| {' | '.join(map(str, cells))} |")
    return "\n".join(rows)


def by_kind(cases):
    """Groups of cases that went wrong alike, the largest first, each with its simplest first."""
    groups = defaultdict(list)
    for case in sorted(cases, key=lambda case: len(case.changes)):
        kinds = [(_symptom(case), change.kind) for change in case.changes]
        known = [kind for kind in kinds if kind in groups]
        groups[(known or kinds)[0]].append(case)
    return sorted(groups.items(), key=lambda item: -len(item[1]))


def _symptom(case):
    if not case.harm or case.verdict != SAFE:
        return case.verdict
    if "fails" not in case.harm.kind:
        return case.harm.kind
    without_names = re.sub(r"""["'`]\S*["'`]|\S*\d\S*""", "", case.harm.detail)
    return f"{case.harm.kind}: {' '.join(without_names.split()[:7])}"
