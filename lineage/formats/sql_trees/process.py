"""Another process that parses texts, and can be ended at any time.

It is a new Python and no fork, so threads, database connections and Celery's daemons do not matter.
"""

import logging
import pickle
import subprocess
from contextlib import suppress
from typing import IO, cast

from catalog.processes import start_module
from lineage.formats.sql_trees.parsing import Failure, Unparsed

Request = tuple[str, float]  # a text, and the seconds that it may take
Answer = bytes | Unparsed  # the bytes are a packed tree

_PARSER = "lineage.formats.sql_trees"

_log = logging.getLogger(__name__)


class ParserProcess:
    """It starts when it is first asked, and again if it has died. One thread asks at a time."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def parse(self, requests: list[Request], grammar: str) -> list[Answer]:
        """Answer each request. If the process dies of one, all count as too costly."""
        try:
            process = self._process or start_module(_PARSER, stderr=subprocess.DEVNULL)
            self._process = process
            pipe = cast(IO[bytes], process.stdin)
            pickle.dump((grammar, requests), pipe)
            pipe.flush()
            answers: list[Answer] = pickle.load(cast(IO[bytes], process.stdout))  # noqa: S301
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            _log.warning("The process that parses SQL gave no answer: %r", error)
            self.end()
            return [Unparsed(Failure.TOO_COSTLY)] * len(requests)
        return answers

    def end(self) -> None:
        process = self._process
        self._process = None
        if process:
            with suppress(OSError), process:  # leaving closes its pipes, and waits for it
                process.kill()
