"""The real settings, in a home of the tests' own. TEST_DATABASE=postgresql picks the database."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="headwater-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith("HEADWATER_")]:
    del os.environ[_name]
os.environ |= {"HEADWATER_HOME": _home, "REDIS_URL": "", "DATABASE_URL": ""}
if os.environ.get("TEST_DATABASE") == "postgresql":
    # conftest.py starts the server and fills in its port.
    os.environ["DATABASE_URL"] = "postgres://headwater@127.0.0.1:1/postgres"

from headwater.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
