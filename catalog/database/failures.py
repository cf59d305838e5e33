"""Telling the machine's troubles from faults of the code."""

import errno
import sqlite3

from django.db import DatabaseError, InterfaceError, OperationalError

NO_SPACE = "Headwater could not write to its disk, which may be full. Nothing was changed."
_DISK_ERRORS = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


def _sqlstate(error: BaseException | None) -> str:
    return getattr(error and error.__cause__, "sqlstate", None) or ""


def is_outage(error: BaseException | None) -> bool:
    """PostgreSQL has gone away, or is starting or stopping."""
    is_sqlite = error and isinstance(error.__cause__, sqlite3.Error)
    is_lost = _sqlstate(error)[:2] in ("", "08") or _sqlstate(error).startswith("57P")
    return isinstance(error, InterfaceError | OperationalError) and is_lost and not is_sqlite


def is_out_of_space(error: BaseException | None) -> bool:
    """SQLite reports a limit on a file's size as an I/O error."""
    code = getattr(error and error.__cause__, "sqlite_errorcode", 0) & 0xFF
    return (
        code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
        or _sqlstate(error) == "53100"
        or (isinstance(error, DatabaseError) and "could not extend file" in str(error))
        or getattr(error, "errno", None) in _DISK_ERRORS
    )
