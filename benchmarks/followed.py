"""Measures the share of statements that are followed, in folders of real SQL.

    python -m benchmarks.followed DIALECT FOLDER… [--list]

Each folder is imported by itself. A statement is followed if no gap lies in it. Statements within
routines count one by one. What would only flatter the share counts only if it has a gap: harmless
statements, rows of data, and declarations.
"""

import argparse
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lineage.formats.base import ReadContext, SqlOptions
from lineage.formats.files import files_at
from lineage.formats.sql.files.loading import load_scripts
from lineage.formats.sql.parsing.parser import Statement
from lineage.formats.sql.routines.commands import Run
from lineage.formats.sql.routines.syntax import form
from lineage.formats.sql.routines.syntax.walk import walk
from lineage.formats.sql.splitting.statements import passages
from lineage.formats.sql.splitting.tokens import Span
from tests.judges.home import scratch_home

if TYPE_CHECKING:
    from catalog.read.gaps.answers import GapInfo

_TRIVIAL = (
    form.Block | form.Handler | form.Label | form.Variable | form.TypeDeclaration | form.Alias
)


class Place(NamedTuple):
    """Where a statement starts."""

    line: int
    is_in_code: bool
    is_trivial: bool


def places_in(statement: Statement) -> Iterator[Place]:
    span = statement.span
    if not isinstance(statement.command, Run):
        yield Place(span.line, False, statement.is_harmless or _is_data(span))
        return
    root = statement.command.node
    is_stored = isinstance(root, form.Routine | form.Package)
    for node in walk(root):
        reads_nothing = isinstance(node, form.Evaluate | form.Jump) and not node.expressions
        is_data = not is_stored and _is_data(node.span)
        yield Place(node.line, True, isinstance(node, _TRIVIAL) or reads_nothing or is_data)


def _is_data(span: Span) -> bool:
    return span.tokens[0].word == "INSERT" and "VALUES" in span.words()


def places_by_file(folder: Path, dialect: str) -> dict[str, list[Place]]:
    loaded = load_scripts(files_at([folder]), ReadContext(sql=SqlOptions(dialect)))
    places: dict[str, list[Place]] = defaultdict(list)
    for passage in passages(
        loaded.scripts,
        loaded.rules,
        keeps_harmless=True,
        paths=loaded.paths,
        variables=loaded.variables,
    ):
        for statement in passage.statements:
            places[passage.script.name] += places_in(statement)
    return {file: sorted(found) for file, found in places.items()}


def gaps_in(folder: Path, dialect: str) -> list["GapInfo"]:
    from tests.judges.catalogs import catalog_of_paths

    with catalog_of_paths([folder], dialect) as (reader, _):
        return list(reader.all_gaps().rows)


def report(folder: Path, dialect: str, *, lists_gaps: bool) -> None:
    places = places_by_file(folder, dialect)
    gaps = gaps_in(folder, dialect)
    unfollowed: dict[tuple[str, int], GapInfo] = {}
    for gap in gaps:
        after = bisect_right(places.get(gap.file, []), gap.line or 0, key=lambda place: place.line)
        unfollowed.setdefault((gap.file, max(after - 1, 0)), gap)

    counted: Counter[bool] = Counter()
    followed: Counter[bool] = Counter()
    for file in places.keys() | {file for file, _ in unfollowed}:
        for position, place in enumerate(places.get(file) or [Place(0, False, True)]):
            has_gap = (file, position) in unfollowed
            counted[place.is_in_code] += has_gap or not place.is_trivial
            followed[place.is_in_code] += not (has_gap or place.is_trivial)
    print(
        f"{folder.name}: {_share(followed.total(), counted.total())}; "
        f"in procedural code {_share(followed[True], counted[True])}"
    )
    for cause, count in Counter(gap.cause for gap in unfollowed.values()).most_common():
        print(f"  {count:6,} {cause}")
    for gap in gaps if lists_gaps else []:
        code = " ".join(gap.code.split())
        print(f"{gap.file}:{gap.line}\t{gap.cause}\t{gap.reason}\t{code}")


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%} of {whole:,} statements" if whole else "no statements"


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the share of statements followed.")
    parser.add_argument("dialect")
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--list", action="store_true", help="print each gap")
    arguments = parser.parse_args()
    with scratch_home():
        for folder in arguments.folders:
            report(folder, arguments.dialect, lists_gaps=arguments.list)


if __name__ == "__main__":
    main()
