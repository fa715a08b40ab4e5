"""Makes SQLite's writers take turns.

SQLite has no queue: a waiting writer only retries now and then. An import begins one transaction as it ends another,
so it can keep a reviewer out for many seconds. Here a writer holds a turnstile while it waits for the database, so
the current writer's next transaction comes after it. The turnstile is a lock among threads, then one among processes.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base
from filelock import FileLock, Timeout

BEGIN = "BEGIN IMMEDIATE"
WRITE_STATEMENTS = (BEGIN, "INSERT", "UPDATE", "DELETE")

_thread_turnstile = threading.Lock()


@cache
def _process_turnstile(database: Path, _process_id: int) -> FileLock:
    """A forked process must not use its parent's lock."""
    return FileLock(f"{database}.turn")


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
            with _process_turnstile(self.settings_dict["NAME"], os.getpid()).acquire(timeout, poll_interval=0.002):
                if sql == BEGIN:
                    return self._begin_once_free(partial(execute, sql, *args), timeout)
                return execute(sql, *args)
        except Timeout as error:
            raise OperationalError("database is locked") from error
        finally:
            _thread_turnstile.release()

    def _begin_once_free(self, begin: Callable[[], Any], timeout: float) -> Any:
        """Tries each millisecond. SQLite's own pauses grow, and the database would stand idle for most of the last."""
        deadline = time.monotonic() + timeout
        self.connection.execute("PRAGMA busy_timeout = 1")
        try:
            while True:
                try:
                    return begin()
                except OperationalError as error:
                    if not _is_busy(error) or time.monotonic() > deadline:
                        raise
        finally:
            self.connection.execute(f"PRAGMA busy_timeout = {round(timeout * 1000)}")


def _is_busy(error: OperationalError) -> bool:
    """Not if this connection has an open read that another's write has outdated: no wait would end that."""
    cause = error.__cause__
    waited_for = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_BUSY_RECOVERY)
    return isinstance(cause, sqlite3.Error) and cause.sqlite_errorcode in waited_for
