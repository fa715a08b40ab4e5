"""Errors whose message is shown to the user, each with its HTTP status."""

from corpus.base.i18n import _


class Refusal(Exception):
    """A request that cannot be met. The message is for the user, and says what to do about it."""

    http_status = 400

    def __init__(self, message: str, line: int | None = None) -> None:
        if line is not None:
            message = _("Line {line}: {message}", line=line, message=message)
        super().__init__(message)


class Conflict(Refusal):
    """Something changed after the page was opened. Nothing was stored, and the page keeps what was typed."""

    http_status = 409


class Withheld(Refusal):
    """The text exists but may not be shown. The message says why, and quotes none of it."""

    http_status = 403


class Archived(Refusal):
    """The project is read-only. Its status is its own, since the pages' scripts act on 403 and on 409."""

    http_status = 423

    def __init__(self) -> None:
        super().__init__(_("This project is archived, so nothing was changed. An admin can bring it back."))
