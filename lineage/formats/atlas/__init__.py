"""Apache Atlas: its export zips, and the model that they share with its REST routes."""

from collections.abc import Sequence

from catalog.batch import Batch
from lineage.formats.base import Format, ReadContext
from lineage.formats.files import InputFile

TYPES_FILE = "atlas-typesdef.json"


def read(files: Sequence[InputFile], reading: ReadContext) -> Batch:
    from lineage.formats.atlas.export import read_export  # pydantic is slow to import

    return read_export(files, reading)


ATLAS = Format(
    name="atlas",
    description="Atlas exports",
    recognises=lambda files: any(
        f.base_name in (TYPES_FILE, "atlas-export-order.json") for f in files
    ),
    read=read,
)
