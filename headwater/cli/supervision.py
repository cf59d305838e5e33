"""A worker that lives exactly as long as the server that started it."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)

_WORKER = [sys.executable, "-P", "-m", "headwater", "worker", "--supervised"]
_CHECK_SECONDS = 1


@contextmanager
def supervised_worker() -> Iterator[None]:
    """Run a worker process during the block, and start another whenever it ends."""
    stopping = threading.Event()

    def keep_running() -> None:
        while not stopping.is_set():
            # Leaving the block closes the pipe, which ends the worker.
            with subprocess.Popen(_WORKER, stdin=subprocess.PIPE, start_new_session=True) as child:  # noqa: S603
                while not stopping.wait(_CHECK_SECONDS):
                    if child.poll() is not None:
                        log.warning("The worker ended (%s). Starting another.", child.returncode)
                        break

    thread = threading.Thread(target=keep_running)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def exit_with_parent() -> None:
    """In the worker: exit when standard input closes, as it does even if the server is killed.

    A job that is cut short runs again later.
    """

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
