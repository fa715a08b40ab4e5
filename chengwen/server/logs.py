"""The log formatter. A log says where something broke, and holds no transcript text and no secret."""

import logging
import re
import traceback
from typing import Any

LINK_TOKEN = re.compile(r"(?<=/accounts/link/)[\w-]+")
# The operating system's or the database's name for an error, which quotes no data.
ERROR_CODE_ATTRIBUTES = ("strerror", "sqlite_errorname", "sqlstate")


class RedactingFormatter(logging.Formatter):
    """An exception's message may quote a sentence, a row or a key, so only its type and its frames are kept."""

    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # another handler may have cached the full traceback there
        return LINK_TOKEN.sub("…", super().format(record))

    def formatException(self, exc_info: Any) -> str:
        _type, error, _traceback = exc_info
        chain = []
        while error is not None and error not in chain:
            chain.append(error)
            error = error.__cause__ or error.__context__
        return "\n".join(map(_traceback_without_message, reversed(chain)))


def _traceback_without_message(error: BaseException) -> str:
    frames = "".join(traceback.format_tb(error.__traceback__))
    text = f"Traceback:\n{frames}{type(error).__qualname__}"
    for attribute in ERROR_CODE_ATTRIBUTES:
        if code := getattr(error, attribute, None):
            text += f": {code}"
    return text
