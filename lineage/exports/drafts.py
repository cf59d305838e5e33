"""Writes to a path that a user names, in such a way that a failure leaves no half file."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from catalog.errors import HeadwaterError


def refuse_to_overwrite(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.exists():
            raise HeadwaterError(f"{path} already exists. --overwrite replaces it.")


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Give a temporary path on the same disk, for the caller to fill and then move to `path`."""
    try:
        folder = path if path.is_dir() else path.absolute().parent
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as scratch:
            yield Path(scratch, "draft")
    except OSError as error:
        cause = error.strerror or str(error)
        raise HeadwaterError(f"Cannot write {path}: {cause.lower()}.") from None
