"""Makes SQLite's writers take turns.

SQLite has no queue: a waiting writer only retries now and then. An import begins one transaction as it ends another,
so it can keep a reviewer out for many seconds. Here a writer holds a turnstile while it waits for the database, so
the current writer's next transaction comes after it. The turnstile is a lock among threads, then one among processes.
"""

import threading
from collections.abc import Callable
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base
from filelock import FileLock, Timeout

WRITE_STATEMENTS = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")

_thread_turnstile = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._execute_in_turn)

    def _execute_in_turn(self, execute: Callable[..., Any], sql: str, *args: Any) -> Any:
        if self.connection.in_transaction or not sql.startswith(WRITE_STATEMENTS):
            return execute(sql, *args)
        timeout = self.settings_dict["OPTIONS"]["timeout"]
        if not _thread_turnstile.acquire(timeout=timeout):
            raise OperationalError("database is locked")
        try:
            with FileLock(f"{self.settings_dict['NAME']}.turn").acquire(timeout, poll_interval=0.002):
                return execute(sql, *args)
        except Timeout as error:
            raise OperationalError("database is locked") from error
        finally:
            _thread_turnstile.release()
