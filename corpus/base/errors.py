from corpus.base.i18n import _


class Refusal(Exception):
    """A request that cannot be met. The message is for the user, and says what to do about it."""

    http_status = 400

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message if line is None else _("Line {line}: {message}", line=line, message=message))


class Conflict(Refusal):
    """Something changed after the page was opened. Nothing was stored, and the page keeps what was typed."""

    http_status = 409


class Withheld(Refusal):
    """What was asked for is there, and may not be shown. The message says why, and quotes nothing of it."""

    http_status = 403
