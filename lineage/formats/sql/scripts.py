"""Chooses the SQL scripts among some files, and the order in which they are read."""

import re
from collections.abc import Sequence

from catalog.words import natural_order, pluralise
from lineage.formats.base import ReadContext
from lineage.formats.files import InputFile
from lineage.formats.text import as_utf8, sample_text

_SUFFIXES = (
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
# Migration tools keep each rollback beside its migration, or at the end of the same file.
_ROLLBACK_FILE = re.compile(r"([._/-]|^)(down|rollback)\.sql$|(/|^)U[\d._]+__")
_ROLLBACK_PART = re.compile(
    r"^--\s*(\+(goose|migrate)\s+down|migrate:down)\b.*", re.I | re.M | re.S
)


def sql_files(files: Sequence[InputFile]) -> list[InputFile]:
    return [file for file in files if _is_sql(file)]


def _is_sql(file: InputFile) -> bool:
    if file.name.lower().endswith(_SUFFIXES):
        return True
    if not file.named_by_user:
        return False
    return bool(_STARTS_LIKE_SQL.match(sample_text(file.head()).lstrip("\ufeff")))


def text_of(file: InputFile, context: ReadContext) -> str:
    """Read a script, with every line ending in a plain newline."""
    return as_utf8(file, context).decode().replace("\r\n", "\n").replace("\r", "\n")


def without_rollback(text: str) -> str:
    """Cut off the part of a migration that undoes it."""
    return _ROLLBACK_PART.sub("", text)


def in_reading_order(files: Sequence[InputFile], context: ReadContext) -> list[InputFile]:
    """Sort the scripts by name. Rollbacks that the user did not name are left out."""
    scripts = sql_files(files) or [file for file in files if file.named_by_user]
    kept = []
    rollbacks = []
    for file in scripts:
        if _ROLLBACK_FILE.search(file.name) and not file.named_by_user:
            rollbacks.append(file)
        else:
            kept.append(file)
    if rollbacks:
        count = pluralise(len(rollbacks), "file")
        context.warnings.append(
            f"Passed over {count} for undoing migrations, such as {rollbacks[0].name}."
        )
    return sorted(kept, key=lambda file: natural_order(file.name))
