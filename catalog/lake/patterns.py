"""Patterns of file names. RE2 matches in linear time, so none can hang a server."""

import re
from contextlib import suppress
from datetime import date
from typing import Any

import re2

from catalog.errors import HeadwaterError


def compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        hint = " RE2 has no look-arounds or back-references." * ("invalid" in cause)
        raise HeadwaterError(f"does not compile ({cause}).{hint}") from None


def check_java_pattern(pattern: str) -> None:
    """Spark runs these. Java takes what either of our two engines takes."""
    try:
        re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", pattern))
    except (re.error, OverflowError, RecursionError):
        compiled(pattern)


def matches(pattern: str, file_name: str) -> bool:
    return compiled(pattern).search(file_name) is not None


def date_in(pattern: str, file_name: str) -> date | None:
    """From the groups `year`, `month` and `day`. A month or a day that is left out is the first."""
    found = compiled(pattern).search(file_name)
    groups = {name.lower(): text for name, text in found.groupdict().items()} if found else {}
    with suppress(TypeError, ValueError, OverflowError):
        year, month, day = groups.get("year"), groups.get("month") or 1, groups.get("day") or 1
        return date(int(year or "") + 2000 * (len(year or "") == 2), int(month), int(day))
    return None
