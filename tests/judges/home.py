"""A home for the judges' commands, which never touch the user's own."""

import os
import tempfile
from contextlib import contextmanager

from headwater.startup import start


@contextmanager
def scratch_home():
    """Start Headwater in an empty home. Import what needs Django only within this."""
    with tempfile.TemporaryDirectory(prefix="headwater-judges-") as home:
        os.environ |= {"HEADWATER_HOME": home, "DATABASE_URL": "", "REDIS_URL": ""}
        start()
        yield
