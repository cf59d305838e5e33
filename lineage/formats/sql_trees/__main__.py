"""The parser's process. It answers requests on standard input until that ends.

It keeps its own budget, so it stops even if the process that asked has been killed.
"""

import faulthandler
import gc
import os
import pickle
import signal
import sys
from contextlib import suppress
from pathlib import Path

from catalog import limits
from catalog.frames import call_in_one_block
from lineage.formats.sql_trees.packing import packed
from lineage.formats.sql_trees.parsing import Unparsed, attempt

_CALLS_PER_LEVEL = 80  # sqlglot needs 20 to 50 for each level of parentheses
_SECONDS_TO_IMPORT = 2  # a dialect, which the watchdog does not count


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the process that asked decides what Ctrl-C does
    sys.setrecursionlimit(_CALLS_PER_LEVEL * limits.SQL_NESTING)
    _limit_memory()
    gc.freeze()
    gc.disable()
    with Path(os.devnull).open("w") as nowhere, suppress(EOFError):
        while True:
            grammar, requests = pickle.load(sys.stdin.buffer)  # noqa: S301 - from our parent
            _end_after(_SECONDS_TO_IMPORT + 2 * sum(each for _, each in requests), nowhere.fileno())
            answers = [_answer(text, grammar, seconds) for text, seconds in requests]
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(answers, sys.stdout.buffer)
            sys.stdout.buffer.flush()
            gc.collect(0)


def _answer(text: str, grammar: str, seconds: float) -> bytes | Unparsed:
    tree = attempt(text, grammar, seconds)
    return tree if isinstance(tree, Unparsed) else packed(tree)


def _limit_memory() -> None:
    """Refuse one vast allocation, which the watchdog would see too late. Only Linux can."""
    if sys.platform == "linux":
        import resource

        most = 3 * limits.SQL_STATEMENT_BYTES  # of addresses, which are more than it uses
        with suppress(ValueError):  # it has a lower limit already
            resource.setrlimit(resource.RLIMIT_AS, (most, most))


def _end_after(seconds: float, log: int) -> None:
    """End this process if it is stuck in a function of C, where the watchdog cannot reach."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)
    # This counts the time on the wall, of which a busy machine needs much more.
    faulthandler.dump_traceback_later(10 * seconds, exit=True, file=log)


if __name__ == "__main__":
    call_in_one_block(serve)
