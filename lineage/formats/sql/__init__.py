"""Reads SQL scripts and schema dumps: files in, a batch of tables, scripts and edges out.

The SQL is parsed, and never run. It goes through these stages:

1. `loading` makes scripts of the files. `splitter` cuts each into statements as its client would,
   and `statements` follows its includes and variables.
2. `sorting` hands procedural code to `routines`. `kinds` gives any other statement to a reader of
   its kind, drops it if it is `harmless`, or has `parser` parse it.
3. `outline` lists the tables that each statement creates and needs, so `replay` can order them.
4. `ddl` and `dml` apply each statement to the `warehouse`, and record a `Flow` for what it moves.
   `queries` works out where each column of a query comes from.
5. `edges` turns the flows into edges, and `claims` claims those, the tables and the scripts.

`batch` runs these stages for an import, and `model` holds the types that they share. `migration`
uses them to list what a script would drop, rename or retype.
"""

from collections.abc import Sequence

from catalog.batch import Batch
from lineage.formats.base import Format, ReadContext
from lineage.formats.files import InputFile
from lineage.formats.sql.scripts import sql_files


def read(files: Sequence[InputFile], context: ReadContext) -> Batch:
    from lineage.formats.sql.batch import read_scripts  # sqlglot is slow to import

    return read_scripts(files, context)


SQL = Format(
    name="sql",
    description="SQL scripts and schema dumps",
    recognises=lambda files: bool(sql_files(files)),
    read=read,
    is_lenient=True,
)
