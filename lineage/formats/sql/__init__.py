"""SQL scripts and schema dumps. They are parsed, and never run."""

from collections.abc import Sequence

from catalog.batch import Batch
from lineage.formats.base import Format, ReadContext
from lineage.formats.files import InputFile
from lineage.formats.sql.scripts import sql_files


def read(files: Sequence[InputFile], reading: ReadContext) -> Batch:
    from lineage.formats.sql.estate import read_scripts  # sqlglot is slow to import

    return read_scripts(files, reading)


SQL = Format(
    name="sql",
    description="SQL scripts and schema dumps",
    recognises=lambda files: bool(sql_files(files)),
    read=read,
    is_lenient=True,
)
