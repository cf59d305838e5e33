"""The demo's lake, to which two depots deliver a file every day."""

from datetime import timedelta
from pathlib import Path

from django.utils import timezone

from catalog.models import Asset
from catalog.read.reader import CatalogReader
from catalog.write.commit import CommitOptions
from catalog.write.editor import Editor
from lineage.formats.files import files_at
from lineage.imports.files import ReadOptions, import_files
from lineage.lake.assets import register

# Days ago, depot, status, rows and rejected rows.
_ASSETS = [
    (3, "north", Asset.Status.IN_CLIENT, 18_204, 0),
    (3, "south", Asset.Status.IN_CLIENT, 9_377, 2),
    (2, "north", Asset.Status.LOADED, 17_950, 0),
    (2, "south", Asset.Status.LOADED, 9_812, 14),
    (1, "north", Asset.Status.LOADING, 19_031, None),
    (1, "south", Asset.Status.ERROR, 4_006, None),
]
_BYTES_IN_ROW = 61


def fill_lake(editor: Editor) -> None:
    """Import the lake's metadata from lake.json, and register the last three days' files."""
    options = CommitOptions("demo lake", editor.name, summary="The demo's lake")
    import_files(files_at([Path(__file__).with_suffix(".json")]), options, ReadOptions())
    for days_ago, depot, status, rows, rejected in _ASSETS:
        day = timezone.now() - timedelta(days=days_ago)
        name = f"/landing/parcels_{depot}_{day:%Y%m%d}.csv"
        fields = {
            "status": status,
            "rows": rows,
            "validation_errors": rejected,
            "byte_size": rows * _BYTES_IN_ROW,
        }
        register(CatalogReader.unrestricted(), name, None, fields, editor)
