"""Reads a dbt project: manifest.json and perhaps catalog.json in, a batch out."""

import re
from collections.abc import Sequence

from catalog.batch import Batch
from catalog.errors import unreadable
from lineage.formats.base import Format, ReadContext
from lineage.formats.files import InputFile
from lineage.formats.text import sample_text


def _find_artifacts(files: Sequence[InputFile], kind: str) -> list[InputFile]:
    """List the artifacts of a kind, the likeliest first. A project may hold its packages' too."""
    signature = re.compile(rf'"dbt_schema_version"\s*:\s*"[^"]*/{kind}\\?/')
    usual_name = f"{kind}.json"
    found = []
    for file in files:
        if file.name.lower().endswith(".json") or file.named_by_user:
            data = file.read() if file.base_name == usual_name else file.head()
            if signature.search(sample_text(data)):
                found.append(file)
    return sorted(found, key=lambda file: (file.base_name != usual_name, file.name.count("/")))


def _is_dbt(files: Sequence[InputFile]) -> bool:
    # The first search reads only the start of each file, where the version usually is.
    return bool(_find_artifacts(files, "(manifest|catalog)") or _find_artifacts(files, "manifest"))


def _folder_of(file: InputFile) -> str:
    return file.name.rpartition("/")[0]


def read(files: Sequence[InputFile], context: ReadContext) -> Batch:
    from lineage.formats.dbt.project import read_project  # sqlglot is slow to import

    manifests = _find_artifacts(files, "manifest")
    if not manifests:
        raise unreadable(files[0].name, "dbt's manifest.json is missing. It lies in target/.")
    manifest, *others = manifests
    catalogs = _find_artifacts([*files, *manifest.beside("catalog.json")], "catalog")
    if others:
        context.warnings.append(
            f"Read {manifest.name}, but not {others[0].name}. Import that on its own."
        )
        catalogs = [file for file in catalogs if _folder_of(file) == _folder_of(manifest)]
    return read_project(manifest, catalogs[0] if catalogs else None, context)


DBT = Format(
    name="dbt",
    description="dbt's manifest.json and catalog.json",
    recognises=_is_dbt,
    read=read,
    is_lenient=True,
)
