"""python -m tests.judges --cases 10000 --seed 1"""

import argparse
import sys

from tests.judges.databases import DIALECTS, database_of
from tests.judges.home import scratch_home


def _options():
    parser = argparse.ArgumentParser(
        description="Compares the verdicts of `check` with what real databases do."
    )
    parser.add_argument("--cases", type=int, default=300, help="how many migrations, in all")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--dialect", choices=DIALECTS, action="append", help="default: all")
    parser.add_argument("--per-estate", type=int, default=20, help="migrations for each import")
    parser.add_argument("--show", type=int, default=5, help="kinds to shrink, for each database")
    parser.add_argument("--needless", action="store_true", help="show needless verdicts too")
    return parser.parse_args()


def _print_kinds(database, cases, most):
    from tests.judges.verdicts.cases import shrink
    from tests.judges.verdicts.rates import by_kind

    for number, ((symptom, change), group) in enumerate(by_kind(cases)):
        print(
            f"## {len(group)} in {database.dialect}, such as {group[0].name}: {change}: {symptom}"
        )
        if number < most:
            print(shrink(database, group[0]), flush=True)


def _run(options):
    from tests.judges.verdicts.cases import try_cases
    from tests.judges.verdicts.rates import table_of

    dialects = options.dialect or DIALECTS
    everything = []
    for number, dialect in enumerate(dialects):
        share = len(range(number, options.cases, len(dialects)))
        with database_of(dialect) as database:
            cases = try_cases(database, options.seed, share, options.per_estate)
            _print_kinds(database, [case for case in cases if case.is_wrong], options.show)
            if options.needless:
                _print_kinds(database, [case for case in cases if case.is_needless], options.show)
        everything += cases
    print(f"\n{table_of(everything)}\nNeedless verdicts are shares of the harmless migrations.")
    return any(case.is_wrong for case in everything)


def main():
    options = _options()
    with scratch_home():
        sys.exit(_run(options))


main()
