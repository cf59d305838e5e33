"""Gets Django and the databases ready, whatever state the home is in."""

import gc
import os
import threading

import django

from headwater.memory import share_one_heap


def start(*, with_databases: bool = True) -> None:
    """Set up Django, and unless the caller will do so, the databases."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "headwater.settings"
    # numpy would start a thread for each core, which spin a while. Nothing multiplies matrices.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    share_one_heap()
    gc.disable()  # what is made here stays, so looking for garbage in it only costs time
    try:
        django.setup()
        if with_databases:
            open_databases()
    finally:
        gc.freeze()
        gc.enable()


def wait_for_other_threads() -> None:
    """Wait as Python does before it exits, such as for a cache's file to be saved."""
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join()


def open_databases(*, beside_others: bool = False) -> None:
    """Finish a restore that was cut short, and migrate the databases if they need it."""
    from headwater.backup.staging import finish_restore
    from headwater.database_setup import set_up_databases

    finish_restore()
    set_up_databases(beside_others=beside_others)
