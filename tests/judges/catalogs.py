"""Short-lived catalogs, so that one process can try thousands of estates."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from django.db import transaction

from catalog.database.router import catalog_alias
from catalog.read.reader import CatalogReader
from catalog.write.commit import CommitOptions
from lineage.formats.base import SqlOptions
from lineage.formats.files import files_at
from lineage.imports.files import ReadOptions, import_files


@contextmanager
def catalog_of_paths(paths, dialect):
    """Yield a reader of a catalog that holds only these files, and the import's problems."""
    with transaction.atomic(catalog_alias()):
        options = ReadOptions(sql=SqlOptions(dialect))
        result = import_files(files_at(paths), CommitOptions("estate", "the judge"), options)
        yield CatalogReader.unrestricted(), result.problems
        transaction.set_rollback(True, catalog_alias())


@contextmanager
def catalog_of_texts(texts, dialect):
    """The same for SQL texts, by the name that each one's file gets."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in texts.items():
            Path(folder, f"{name}.sql").write_text(text)
        with catalog_of_paths([Path(folder)], dialect) as catalog:
            yield catalog
