"""Deleted rows stay readable in a database's files until those are written again. This has them written again."""

import time

from django.db import OperationalError, connection

READER_WAIT_SECONDS = 10


def wipe() -> bool:
    """Returns whether it succeeded. SQLite cannot while someone is still reading the database as it was."""
    if connection.in_atomic_block:  # VACUUM cannot run in a transaction
        return True
    with connection.cursor() as cursor:
        try:
            cursor.execute("VACUUM")
        except OperationalError:
            return False
    if connection.vendor == "sqlite":
        return _truncate_write_ahead_log()
    return True


def _truncate_write_ahead_log() -> bool:
    """In short tries, since no reviewer can save during one."""
    deadline = time.monotonic() + READER_WAIT_SECONDS
    with connection.cursor() as cursor:
        (usual_timeout,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout = 500")
        try:
            while True:
                busy, _frames, _frames_moved = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
                if not busy:
                    return True
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.2)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {int(usual_timeout)}")
