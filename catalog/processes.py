"""Starts one of Headwater's modules in another Python, to talk to through pipes."""

import os
import subprocess
import sys
from typing import Any


def start_module(module: str, **options: Any) -> "subprocess.Popen[bytes]":
    """It finds the same modules as this process, and by -P none of the user's working folder."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    return subprocess.Popen(  # noqa: S603 - this Python, and a module of ours
        [sys.executable, "-P", "-m", module],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
        **options,
    )
