"""Recognises a full disk in the errors of the file system, SQLite and PostgreSQL."""

import errno
import sqlite3

from corpus.base.i18n import _

POSTGRESQL_DISK_FULL = "53100"


def is_full(error: BaseException) -> bool:
    cause = error.__cause__  # Django wraps the driver's error
    return (
        (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT))
        or getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(cause, "sqlstate", None) == POSTGRESQL_DISK_FULL
    )


def message() -> str:
    return _("The server's disk is full, so this was not saved. What was saved before is safe. Tell the admin.")
