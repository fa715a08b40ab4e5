"""Test settings: a throwaway data folder, and nothing of the developer's own set-up."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith(("CHENGWEN_", "CELERY_"))]:
    del os.environ[name]
os.environ["CHENGWEN_HOME"] = tempfile.mkdtemp(prefix="chengwen-tests-")
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
atexit.register(shutil.rmtree, os.environ["CHENGWEN_HOME"], ignore_errors=True)

from chengwen.settings import *  # noqa: E402, F403
from chengwen.settings import DATABASES, HOME  # noqa: E402

if not os.environ["DATABASE_URL"]:
    # A file, not memory, so that WAL and locking are the real thing.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
