"""Gives a core that would else be idle some work to do beside a big write."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_turn = threading.Lock()


@contextmanager
def on_spare_core(work: Callable[[], T]) -> Iterator[Future[T]]:
    """Do the work in a thread while the block runs, and wait for it at the end.

    Such threads take turns, or on two cores they would slow the write down. So the work must not
    call this again. Nor may it make a query: it would not be in the caller's transaction.
    """

    def work_in_turn() -> T:
        with _turn:
            return work()

    with ThreadPoolExecutor(1) as thread:
        yield thread.submit(work_in_turn)
