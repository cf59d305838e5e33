"""The registry of periodic work. Every worker does each chore, in a thread of its own.

So a chore must be safe to run in several processes at once: it claims its rows by a conditional
update. One that is slow delays no other.
"""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from django.db import close_old_connections

from catalog.frames import call_in_one_block

log = logging.getLogger(__name__)

# It returns something true if it found work, and is then called again at once.
Chore = Callable[[], object]

_PAUSE_AFTER_FAILURE = 2.0
_pauses: dict[Chore, float] = {}


def register_chore(chore: Chore, pause: float) -> None:
    """Have workers call `chore` when they start, and again after each `pause`, in seconds.

    Call this at the top level of a module that the setting `WORKER_MODULES` names.
    """
    _pauses[chore] = pause


def start_chores() -> None:
    for chore, pause in _pauses.items():
        repeat = partial(call_in_one_block, _repeat, chore, pause)
        threading.Thread(target=repeat, daemon=True).start()


def _repeat(chore: Chore, pause: float) -> None:
    while True:
        try:
            close_old_connections()
            if not chore():
                time.sleep(pause)
        except Exception as error:
            log.warning("A chore failed, and will be tried again: %r", error)
            time.sleep(max(pause, _PAUSE_AFTER_FAILURE))
