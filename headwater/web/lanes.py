"""Where requests are answered. Each lane has its own places, so none can hold up another.

Cancelling a lane's `answer` gives the request up: it is not begun, or else it is stopped.
"""

import asyncio
import logging
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from io import BytesIO
from typing import IO, Any

from django.conf import settings
from django.db import connections

from catalog import limits
from catalog.frames import call_in_one_block
from catalog.shared_work import is_doing_shared_work
from headwater.child_process import ChildEndedError, ChildProcess
from headwater.logs import IS_NOTED
from headwater.web.admission import ADMITTED, SEEKS_ADMISSION
from headwater.web.messages import Answer, Environ, RefusedError, call_django
from headwater.web.renewal import replace_this_process

log = logging.getLogger(__name__)

_IDLE_SECONDS = 120  # of the child, while someone may mend a migration and check it again
_MOST_BYTES_KEPT = 200 * limits.MIB
_SECONDS_TO_STOP = 60  # for a thread whose request has been given up


class _GivenUp(BaseException):
    """Unwinds a request that nobody waits for. It is no `Exception`, so Django lets it pass."""


class _Call:
    """One request in a thread. Once it is given up, it may make no further query."""

    def __init__(self, environ: Environ, body: IO[bytes]) -> None:
        self._environ = environ
        self._body = body
        self._is_given_up = False
        self._thread: int | None = None
        self._querying: Any = None  # the driver's connection, during a query
        self._lock = threading.Lock()

    @property
    def should_stop(self) -> bool:
        return self._is_given_up and not is_doing_shared_work(self._thread)

    def run(self) -> Answer | None:
        self._thread = threading.get_ident()
        try:
            with ExitStack() as stack:
                for connection in connections.all():
                    stack.enter_context(connection.execute_wrapper(self._query))
                return call_django(self._environ, self._body)
        except _GivenUp:
            connections.close_all()
            return None

    def give_up(self) -> None:
        """Refuse its next query, and cancel the one that is under way."""
        self._is_given_up = True
        with self._lock, suppress(Exception):  # the query may end by itself meanwhile
            if not (self._querying and self.should_stop):
                return
            if isinstance(self._querying, sqlite3.Connection):
                self._querying.interrupt()
            else:
                querying = self._querying
                self._querying = None  # a silent server is asked only once
                querying.cancel_safe(timeout=2)

    def _query(self, execute: Callable[..., Any], *arguments: Any) -> Any:
        self._querying = arguments[-1]["connection"].connection
        result = None
        try:
            if not self.should_stop:
                result = execute(*arguments)
        except Exception:
            if not self.should_stop:
                raise
        finally:
            with self._lock:
                self._querying = None
        # Also after a query that succeeded: SQLite would fail to fetch its rows.
        if self.should_stop:
            raise _GivenUp
        return result


class ThreadLane:
    """Answers in threads of this process, in order of arrival."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._pool = ThreadPoolExecutor(threads, "request")
        self._requests = 0

    @property
    def is_crowded(self) -> bool:
        """Whether more requests wait than are being answered."""
        return self._requests > 2 * self._threads

    async def answer(self, environ: Environ, body: IO[bytes]) -> Answer:
        call = _Call(environ, body)
        running = self._pool.submit(call_in_one_block, call.run)
        self._requests += 1
        try:
            return await asyncio.wrap_future(running) or Answer(500)
        except asyncio.CancelledError:
            if not running.cancel():
                _stop(call, running, checks=0)
            raise
        finally:
            self._requests -= 1


def _stop(call: _Call, running: "Future[Answer | None]", checks: int) -> None:
    """Tell a call to stop, each second until it has, and in the end replace its process.

    Nothing less stops a thread that computes, or that waits for a silent database.
    """
    if running.done():
        return
    if checks < _SECONDS_TO_STOP:
        loop = asyncio.get_running_loop()
        loop.run_in_executor(None, call.give_up)
        loop.call_later(1, _stop, call, running, checks + 1 if call.should_stop else 0)
    else:
        log.warning("A request was given up, and has not stopped in %s seconds.", checks)
        replace_this_process()


class ProcessLane:
    """Answers one request at a time in a child process, which is killed to stop it."""

    is_crowded = False

    def __init__(self, entrance: ThreadLane) -> None:
        """`entrance` finds out who is signed in, and answers the others."""
        self._entrance = entrance
        self._child = ChildProcess(_IDLE_SECONDS, _MOST_BYTES_KEPT)
        self._turn = asyncio.Lock()

    async def answer(self, environ: Environ, body: IO[bytes]) -> Answer:
        environ = environ | {IS_NOTED: True}
        admission = await self._entrance.answer(environ | {SEEKS_ADMISSION: True}, body)
        if admission.status != ADMITTED:
            return admission
        try:
            await asyncio.wait_for(self._turn.acquire(), limits.COSTLY_WAIT_SECONDS)
        except TimeoutError:
            message = "Headwater is busy with other checks or previews. Try again in a moment."
            raise RefusedError(503, message) from None
        try:
            return await self._ask_child(environ, body)
        finally:
            self._turn.release()

    async def _ask_child(self, environ: Environ, body: IO[bytes]) -> Answer:
        arguments = (environ, body.read(), settings.ALLOWED_HOSTS)
        self._child.start()
        loop = asyncio.get_running_loop()
        asking = loop.run_in_executor(None, self._child.call, _answer_in_child, *arguments)
        try:
            return await asyncio.shield(asking)
        except asyncio.CancelledError:
            self._child.kill()
            await asyncio.gather(asking, return_exceptions=True)
            raise
        except ChildEndedError as error:
            log.warning("The process of a request ended: %s", error)
            message = "The process that worked on this request ended. It may lack memory."
            raise RefusedError(500, message) from None


def _answer_in_child(environ: Environ, body: bytes, allowed_hosts: list[str]) -> Answer:
    settings.ALLOWED_HOSTS = allowed_hosts  # `serve` adds to those of the environment
    answer = call_django(environ, BytesIO(body))
    with answer.body as written:
        return Answer(answer.status, answer.headers, BytesIO(written.read()))
