"""SQLite has no queue: a writer who waits just tries again now and then, so an import, which begins one transaction
as it ends another, can keep a reviewer out for many seconds. Here a writer holds a turnstile while it waits for the
database, so whoever has the database now comes after them next time."""

import threading
from collections.abc import Callable
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base
from filelock import FileLock, Timeout

WRITES = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")

_among_threads = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *given: Any, **named: Any) -> None:
        super().__init__(*given, **named)
        self.execute_wrappers.append(self._in_turn)

    def _in_turn(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if self.connection.in_transaction or not sql.startswith(WRITES):
            return execute(sql, *rest)
        patience = self.settings_dict["OPTIONS"]["timeout"]
        if not _among_threads.acquire(timeout=patience):
            raise OperationalError("database is locked")
        try:
            with FileLock(f"{self.settings_dict['NAME']}.turn").acquire(patience, poll_interval=0.002):
                return execute(sql, *rest)
        except Timeout as error:
            raise OperationalError("database is locked") from error
        finally:
            _among_threads.release()
