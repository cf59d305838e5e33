"""The demo's refund desk, whose tables and routines are read from refunds.sql."""

from pathlib import Path

from catalog.write.commit import CommitOptions
from catalog.write.editor import Editor
from lineage.formats.base import SqlOptions
from lineage.formats.files import files_at
from lineage.imports.files import ReadOptions, import_files


def read_refund_desk(editor: Editor) -> None:
    options = CommitOptions("demo refunds", editor.name, summary="The refund desk's database")
    sql = SqlOptions(dialect="postgres", provider="Refund desk")
    import_files(files_at([Path(__file__).with_suffix(".sql")]), options, ReadOptions(sql=sql))
