"""A log says where something broke, and never what was being said."""

import logging
import re
import traceback
from typing import Any

SECRETS = re.compile(r"(?<=/accounts/link/)[\w-]+")


class Discreet(logging.Formatter):
    """An exception's message may quote a sentence, a row or a key, so only its kind and its frames are kept."""

    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # as another handler has written it
        return SECRETS.sub("…", super().format(record))

    def formatException(self, info: Any) -> str:
        chain, error = [], info[1]
        while error is not None and error not in chain:
            chain.append(error)
            error = error.__cause__ or error.__context__
        return "\n".join(
            "".join(["Traceback:\n", *traceback.format_tb(one.__traceback__), type(one).__qualname__, _code(one)])
            for one in reversed(chain)
        )


def _code(error: BaseException) -> str:
    """The words of the system or the database for it, which quote nothing."""
    codes = (getattr(error, name, None) for name in ("strerror", "sqlite_errorname", "sqlstate"))
    return "".join(f": {code}" for code in codes if code)
