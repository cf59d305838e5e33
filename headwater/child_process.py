"""Calls functions in another process, which can be killed, and whose memory goes back.

It is a new Python and no fork, so it is safe beside threads and works on Windows. Starting one
takes seconds, so one that has stayed small is kept for a while, in case more work comes.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar, cast

from catalog.frames import call_in_one_block
from catalog.processes import start_module

T = TypeVar("T")


class ChildEndedError(Exception):
    """The process ended before it answered."""


class ChildProcess:
    """One thread calls at a time, and any may kill. The process ends if its parent does."""

    def __init__(self, idle_seconds: float, most_bytes_kept: int) -> None:
        """After a call it waits so long for the next, unless its own memory is over that size."""
        self._most_bytes_kept = most_bytes_kept
        self._idle_seconds = idle_seconds
        self._process: subprocess.Popen[bytes] | None = None
        self._killed: subprocess.Popen[bytes] | None = None  # it may not have ended yet
        self._idle_timer: threading.Timer | None = None
        self._lock = threading.RLock()

    def start(self) -> None:
        """Have a process ready for the next `call`. From now on `kill` stops that call."""
        with self._lock:
            if self._idle_timer:
                self._idle_timer.cancel()
                self._idle_timer = None
            process = self._process
            if process is None or process is self._killed or process.poll() is not None:
                self._close()
                self._process = start_module(__name__, start_new_session=True)

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call a module's function in the process that `start` made ready, and wait for it."""
        process = cast("subprocess.Popen[bytes]", self._process)
        requests = cast(IO[bytes], process.stdin)
        try:
            # Pickled twice, since the function can be imported only once Django is set up.
            pickle.dump(pickle.dumps((function, arguments)), requests)
            requests.flush()
            result: T = pickle.load(cast(IO[bytes], process.stdout))  # noqa: S301 - our own child
        except (OSError, EOFError, pickle.UnpicklingError):
            self._close()
            raise ChildEndedError(f"Its exit status is {process.returncode}.") from None
        if _own_bytes(process.pid) > self._most_bytes_kept:
            self._close()
        else:
            self._idle_timer = threading.Timer(self._idle_seconds, self._close_if_idle)
            self._idle_timer.daemon = True
            self._idle_timer.start()
        return result

    def kill(self) -> None:
        """Kill the process, and those that it has started. A call under way then raises."""
        process = self._process
        if process is None or process.poll() is not None:
            return
        self._killed = process
        with suppress(OSError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)

    def _close_if_idle(self) -> None:
        with self._lock:
            if self._idle_timer is threading.current_thread():
                self._close()

    def _close(self) -> None:
        with self._lock:
            if self._process:
                with suppress(OSError), self._process:  # leaving closes its pipes, and waits for it
                    self.kill()
            self._process = None


def _own_bytes(process_id: int) -> int:
    import psutil

    try:
        memory = psutil.Process(process_id).memory_info()
    except psutil.Error:
        return 0
    return int(memory.rss - getattr(memory, "shared", 0))


def _answer_calls() -> None:
    """The child's side."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C does
    requests, answers = _take_pipes()
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_read_calls, args=[requests, calls], daemon=True).start()

    from django.db import connections

    from headwater.startup import start, wait_for_other_threads

    start(with_databases=False)
    while True:
        function, arguments = pickle.loads(calls.get())  # noqa: S301 - from our parent
        result = function(*arguments)
        connections.close_all()
        wait_for_other_threads()
        pickle.dump(result, answers)
        answers.flush()


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move the parent's pipes aside, so that no library reads from them or prints into them."""
    requests = os.fdopen(os.dup(0), "rb")
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, answers


def _read_calls(requests: IO[bytes], calls: "queue.SimpleQueue[bytes]") -> None:
    """Exit when the pipe closes, as it does even if the parent is killed."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            calls.put(pickle.load(requests))  # noqa: S301 - from our parent
    os._exit(0)


if __name__ == "__main__":
    call_in_one_block(_answer_calls)
