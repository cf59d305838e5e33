"""python -m tests.judges.values --programs 500 --seed 1"""

import argparse
import sys

from tests.judges.databases import MARIADB, POSTGRES, database_of
from tests.judges.home import scratch_home
from tests.judges.values.dialects import WRITERS

_HEADER = (
    "| Dialect | Flows seen | Missing | Values seen to arrive | Not called direct "
    "| Called direct, and never seen | Programs not followed whole | Unlike PL/pgSQL |\n"
    "|---|---|---|---|---|---|---|---|"
)


def _options():
    parser = argparse.ArgumentParser(
        description="Runs random procedures, changes each source column in turn, and compares "
        "the columns that change with its impact."
    )
    parser.add_argument("--programs", type=int, default=30)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--dialect", choices=WRITERS, action="append", help="default: all")
    parser.add_argument("--show", type=int, default=1, help="programs to shrink, for each dialect")
    return parser.parse_args()


def _row(dialect, cases):
    from tests.judges.values.cases import DIFFERENT, MISSING, NOT_DIRECT, NOT_FOLLOWED, unseen_share

    cells = [
        dialect,
        sum(len(case.observed.reached) for case in cases),
        sum(len(case.faults.get(MISSING, ())) for case in cases),
        sum(len(case.observed.direct) for case in cases),
        sum(len(case.faults.get(NOT_DIRECT, ())) for case in cases),
        f"{unseen_share(cases):.1%}",
        sum(NOT_FOLLOWED in case.faults for case in cases),
        sum(DIFFERENT in case.faults for case in cases),
    ]
    return f"| {' | '.join(map(str, cells))} |"


def _run(options, databases):
    from tests.judges.values.cases import shrink, try_programs

    dialects = options.dialect or list(WRITERS)
    cases = try_programs(databases, options.seed, options.programs, dialects)
    rows = [_HEADER]
    for dialect in dialects:
        own = [case for case in cases if case.dialect == dialect]
        rows.append(_row(dialect, own))
        faulty = [case for case in own if case.faults]
        faulty.sort(key=lambda case: (not case.is_wrong, len(str(case))))
        for case in faulty[: options.show]:
            print(shrink(databases, case, next(iter(case.faults))), flush=True)
    print("\n".join(rows))
    return any(case.faults for case in cases)


def main():
    options = _options()
    with scratch_home(), database_of(POSTGRES) as postgres, database_of(MARIADB) as mariadb:
        sys.exit(_run(options, {POSTGRES: postgres, MARIADB: mariadb}))


main()
