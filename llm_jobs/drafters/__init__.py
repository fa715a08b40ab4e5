"""What every drafter is. The kinds are dotted paths in settings, so one that is not used is never imported."""

from typing import Protocol

from corpus.context import Context
from corpus.records import Answer
from corpus.schemes import Scheme


class DraftFailed(Exception):
    """This sentence gets no draft, and the job goes on."""


class DrafterStopped(Exception):
    """No sentence can be drafted until someone acts, so the job stops."""


class Drafter(Protocol):
    model: str
    # Whether it waits on a server. Such drafts run side by side, and each is stored at once.
    remote: bool

    def draft(self, context: Context, scheme: Scheme) -> Answer: ...
