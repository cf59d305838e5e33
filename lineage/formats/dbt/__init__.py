"""dbt's manifest.json, with its catalog.json if that is at hand."""

import re
from collections.abc import Sequence

from catalog.batch import Batch
from catalog.errors import unreadable
from lineage.formats.base import Format, ReadContext
from lineage.formats.files import InputFile
from lineage.formats.text import sample_text


def _artifacts(files: Sequence[InputFile], kind: str) -> list[InputFile]:
    """The likeliest first: a repository may hold its packages' artifacts too."""
    sign = re.compile(rf'"dbt_schema_version"\s*:\s*"[^"]*/{kind}\\?/')
    found = [
        file
        for file in files
        if (file.name.lower().endswith(".json") or file.named_by_user)
        and sign.search(
            sample_text(file.read() if file.base_name == f"{kind}.json" else file.head())
        )
    ]
    return sorted(found, key=lambda file: (file.base_name != f"{kind}.json", file.name.count("/")))


def read(files: Sequence[InputFile], reading: ReadContext) -> Batch:
    from lineage.formats.dbt.project import read_project  # sqlglot is slow to import

    if not (manifests := _artifacts(files, "manifest")):
        raise unreadable(files[0].name, "dbt's manifest.json is missing. It lies in target/.")
    manifest, *others = manifests
    if others:
        reading.warnings.append(
            f"Read {manifest.name}, but not {others[0].name}. Import that on its own."
        )
    folder = manifest.name.rpartition("/")[0]
    catalogs = _artifacts([*files, *manifest.beside("catalog.json")], "catalog")
    catalogs = [c for c in catalogs if c.name.rpartition("/")[0] == folder or not others]
    return read_project(manifest, catalogs[0] if catalogs else None, reading)


DBT = Format(
    name="dbt",
    description="dbt's manifest.json and catalog.json",
    recognises=lambda files: bool(
        _artifacts(files, "(manifest|catalog)") or _artifacts(files, "manifest")
    ),
    read=read,
    is_lenient=True,
)
