"""Reads Apache Atlas export zips into a batch. The REST routes share the model and documents."""

from collections.abc import Sequence

from catalog.batch import Batch
from lineage.formats.base import Format, ReadContext
from lineage.formats.files import InputFile

TYPES_FILE = "atlas-typesdef.json"


def _is_export(files: Sequence[InputFile]) -> bool:
    return any(file.base_name in (TYPES_FILE, "atlas-export-order.json") for file in files)


def read(files: Sequence[InputFile], context: ReadContext) -> Batch:
    from lineage.formats.atlas.export import read_export  # pydantic is slow to import

    return read_export(files, context)


ATLAS = Format(
    name="atlas",
    description="Atlas exports",
    recognises=_is_export,
    read=read,
)
