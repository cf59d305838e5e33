"""Spares deep calls the cost of CPython's small blocks of frames.

CPython keeps frames in blocks of 16 kB. It maps a block when a call overflows the last, and unmaps
it when that call returns. A loop at the edge of a block does both for each call that it makes, and
in Django's and sqlglot's deep stacks some loop always is.
"""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

# A block's size is a power of two. This frame needs just over 256 kB, and so leaves as much free.
_SLOTS = 2**15


def call_in_one_block(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Call it below a frame so large that its block has room for all the frames that follow."""
    return function(*args, **kwargs)


call_in_one_block.__code__ = call_in_one_block.__code__.replace(co_stacksize=_SLOTS)
