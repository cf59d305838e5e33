"""Patterns of file names. RE2 matches in linear time, so none can hang a server."""

import re
from datetime import date
from typing import Any

import re2

from catalog.errors import HeadwaterError


def compile_pattern(pattern: str) -> Any:
    """Compile a pattern. The error's message is meant to follow the name of the setting."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        message = f"does not compile ({cause})."
        if "invalid" in cause:
            message += " RE2 has no look-arounds or back-references."
        raise HeadwaterError(message) from None


def check_java_pattern(pattern: str) -> None:
    """Check a pattern that Spark will run. Java takes whatever Python or RE2 takes."""
    try:
        re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", pattern))
    except (re.error, OverflowError, RecursionError):
        compile_pattern(pattern)


def matches(pattern: str, file_name: str) -> bool:
    return compile_pattern(pattern).search(file_name) is not None


def date_in(pattern: str, file_name: str) -> date | None:
    """The date in the groups `year`, `month` and `day`. A missing month or day is the first."""
    found = compile_pattern(pattern).search(file_name)
    if not found:
        return None
    groups = {name.lower(): text for name, text in found.groupdict().items()}
    year = groups.get("year") or ""
    century = 2000 if len(year) == 2 else 0
    try:
        return date(century + int(year), int(groups.get("month") or 1), int(groups.get("day") or 1))
    except (ValueError, OverflowError):
        return None
