"""Lake metadata as JSON, with Sidra's column names."""

import re
from collections.abc import Sequence

from catalog.batch import Batch
from lineage.formats.base import Format, ReadContext
from lineage.formats.files import InputFile

_START = re.compile(rb'(?is)\W{0,20}\{.*?"providers"\s*:\s*\[')


def _is_metadata(file: InputFile) -> bool:
    is_candidate = file.named_by_user or file.name.lower().endswith(".json")
    head = file.head().replace(b"\0", b"") if is_candidate else b""  # UTF-16 too
    return bool(_START.match(head)) and b'"eventTime"' not in head


def read(files: Sequence[InputFile], reading: ReadContext) -> Batch:
    from lineage.formats.sidra.metadata import read_metadata  # pydantic is slow to import

    return read_metadata(list(filter(_is_metadata, files)) or files, reading)


SIDRA = Format(
    name="sidra",
    description="lake metadata as JSON",
    recognises=lambda files: any(map(_is_metadata, files)),
    read=read,
)
