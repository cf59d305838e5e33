"""A set of SQL files, read into one batch."""

from collections.abc import Sequence

from catalog.batch import Batch
from catalog.errors import BadInputError, Problem
from catalog.vocabulary import Role
from lineage.formats.base import ReadContext, SqlOptions, without_collecting
from lineage.formats.files import InputFile
from lineage.formats.resolver import EntityNode, EntityResolver
from lineage.formats.sql.claims import Claims
from lineage.formats.sql.dialects import Rules, guess_dialect, rules_of
from lineage.formats.sql.links import links_of
from lineage.formats.sql.model import Script
from lineage.formats.sql.replay import Replay
from lineage.formats.sql.scripts import in_reading_order, text_of
from lineage.formats.sql.search_path import name_at
from lineage.formats.sql.splitter import split
from lineage.formats.sql.warehouse import Home, Warehouse

_SCRIPTS_FOLDER = "SQL scripts"


@without_collecting()
def read_scripts(files: Sequence[InputFile], reading: ReadContext) -> Batch:
    scripts = [_script_in(file, reading) for file in in_reading_order(files, reading)]
    rules = rules_of(reading.sql.dialect or guess_dialect([script.text for script in scripts]))
    warehouse, home = open_warehouse(rules, reading.resolver, reading.sql)
    replay = Replay(warehouse)
    for done, script in enumerate(scripts):
        reading.progress(f"Reading {script.name}", 0.2 * done / len(scripts))
        replay.add(script)
    links = links_of(replay.run(), rules)
    report_faults(scripts, reading)
    if reading.problems and not reading.sql.dialect:
        reading.warnings.append(
            f"This was read as {rules.title}. If that is wrong, name the dialect."
        )
    claims = Claims(warehouse, home)
    if not (links or warehouse.tables):
        return claims.batch.builder.build()
    claims.add_tables()
    for script in scripts:
        folders = [_SCRIPTS_FOLDER, reading.source, *script.name.split("/")[:-1]]
        folder = folder_at(home.resolver, home.provider, folders)
        name = script.name.rpartition("/")[2]
        claims.add_script(
            script, home.resolver.child(folder, name, "SQL Script", Role.PROCESS, exact=True)
        )
    claims.add_links(links)
    return claims.batch.builder.build()


def open_warehouse(
    rules: Rules, places: EntityResolver, options: SqlOptions
) -> tuple[Warehouse, Home]:
    home = Home(places, places.provider(options.provider or rules.title), bool(options.provider))
    piece = next(split(options.schema or "", rules), None)
    schema = name_at(piece.tokens, 0, rules) if piece else ()
    if piece and len(piece.tokens) > 2 * len(schema):  # such as my-project.sales
        schema = tuple(map(rules.stored, piece.text.split(".")))
    return Warehouse(rules, home, schema), home


def folder_at(places: EntityResolver, top: EntityNode, names: list[str]) -> EntityNode:
    for name in filter(None, names):
        top = places.child(top, name, "Folder", Role.CONTAINER, exact=True)
    return top


def report_faults(scripts: list[Script], reading: ReadContext) -> None:
    reading.problems.extend(
        Problem(s.name, line, message) for s in scripts for line, message in s.faults + s.doubts
    )


def _script_in(file: InputFile, reading: ReadContext) -> Script:
    try:
        return Script(file.name, text_of(file, reading))
    except BadInputError as error:
        return Script(file.name, "", faults=[(p.line or 1, p.message) for p in error.problems])
