"""Which of the files in a repository are SQL scripts, and in what order they are read."""

import re
from collections.abc import Sequence

from catalog.words import natural_order, pluralise
from lineage.formats.base import ReadContext
from lineage.formats.files import InputFile
from lineage.formats.text import as_utf8, sample_text

_ENDINGS = (
    ".sql",
    ".ddl",
    ".hql",
    ".pgsql",
    ".psql",
    ".tsql",
    ".bq",
    ".pls",
    ".pkb",
    ".prc",
    ".vw",
)
_STARTS_LIKE_SQL = re.compile(
    r"(?:\s|--[^\n]*+|/\*.*?\*/|\\[^\n]*+)*+"
    r"(CREATE|ALTER|DROP|INSERT|MERGE|UPDATE|SELECT|WITH|SET|USE|BEGIN)[\s;]",
    re.I | re.S,
)
# Migration tools keep the way back beside the way forward.
_UNDOING_FILE = re.compile(r"([._/-]|^)(down|rollback)\.sql$|(/|^)U[\d._]+__")
_UNDOING_PART = re.compile(r"^--\s*(\+(goose|migrate)\s+down|migrate:down)\b.*", re.I | re.M | re.S)


def sql_files(files: Sequence[InputFile]) -> list[InputFile]:
    return [
        file
        for file in files
        if file.name.lower().endswith(_ENDINGS)
        or (
            file.named_by_user and _STARTS_LIKE_SQL.match(sample_text(file.head()).lstrip("\ufeff"))
        )
    ]


def text_of(file: InputFile, reading: ReadContext) -> str:
    return as_utf8(file, reading).decode().replace("\r\n", "\n").replace("\r", "\n")


def forward_part(text: str) -> str:
    return _UNDOING_PART.sub("", text)


def in_reading_order(files: Sequence[InputFile], reading: ReadContext) -> list[InputFile]:
    chosen = sql_files(files) or [file for file in files if file.named_by_user]
    undoing = [f for f in chosen if _UNDOING_FILE.search(f.name) and not f.named_by_user]
    if undoing:
        count = pluralise(len(undoing), "file")
        reading.warnings.append(
            f"Passed over {count} for undoing migrations, such as {undoing[0].name}."
        )
    passed_over = set(undoing)
    kept = (file for file in chosen if file not in passed_over)
    return sorted(kept, key=lambda file: natural_order(file.name))
