"""Finds what a recorded answer had and today's answer lacks."""

import reprlib

ANY_TEXT = "<any text>"
ANY_NUMBER = "<any number>"

_WILDCARDS = {ANY_TEXT: str, ANY_NUMBER: int}
_short = reprlib.Repr()
_short.maxstring = 200


def losses(recorded, today, where=""):
    """Objects may gain fields. Values keep their type, and lists their length and order."""
    if isinstance(recorded, str) and type(today) is _WILDCARDS.get(recorded):
        return
    if where.endswith(".progress") and recorded == today:
        return  # it is a fraction, which the release wrote as 0 for a new job
    if type(recorded) is not type(today):
        yield _difference(recorded, today, where)
    elif isinstance(recorded, dict):
        for name, value in recorded.items():
            if name in today:
                yield from losses(value, today[name], f"{where}.{name}")
            else:
                yield f"{where}.{name} is gone"
    elif isinstance(recorded, list):
        if len(recorded) != len(today):
            yield f"{where} had {len(recorded)} items and has {len(today)}: {_short.repr(today)}"
            return
        for index, item in enumerate(recorded):
            yield from losses(item, today[index], f"{where}[{index}]")
    elif recorded != today:
        yield _difference(recorded, today, where)


def _difference(recorded, today, where):
    return f"{where} was {_short.repr(recorded)} and is {_short.repr(today)}"
