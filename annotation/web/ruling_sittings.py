"""A senior's way through the waiting sentences: where Back and Skip lead, and what the counter says.

The session remembers the rulings of one sitting, for each project and page.
"""

import time
from dataclasses import dataclass

from annotation import gate
from annotation.models import Kind
from corpus.accounts.access import ProjectRequest
from corpus.base.batches import in_batches

LONGEST_PAUSE = 4 * 3600  # seconds without a ruling, after which the counter starts again


@dataclass(frozen=True, slots=True)
class Sitting:
    """All are ids of sentences."""

    waiting: list[int]
    ruled: list[int]  # in this sitting, the latest last
    resume_at: int  # the waiting sentence that follows the last ruling; 0 if none waits

    @property
    def in_order(self) -> list[int]:
        """Those that were skipped, those with a ruling, and those still to come."""
        index = self.waiting.index(self.resume_at) if self.waiting else 0
        return [*self.waiting[:index], *self.ruled, *self.waiting[index:]]

    @property
    def last_ruled(self) -> int:
        return self.ruled[-1] if self.ruled else 0

    def place(self, pk: int) -> str:
        in_order = self.in_order
        return f"{in_order.index(pk) + 1} / {len(in_order)}" if pk in in_order else ""

    def to_open(self, asked_for: int) -> int:
        """0 if nothing is left."""
        if asked_for in self.in_order:
            return asked_for
        return _next_waiting(self.waiting, asked_for) if asked_for else self.resume_at

    def before(self, pk: int) -> int:
        in_order = self.in_order
        if pk in in_order:
            return in_order[in_order.index(pk) - 1]
        return self.last_ruled or self.resume_at

    def after(self, pk: int) -> int:
        if pk not in self.ruled:
            return _next_waiting(self.waiting, pk)
        return [*self.ruled, self.resume_at][self.ruled.index(pk) + 1]


def current(request: ProjectRequest, page: str, waiting: list[int]) -> Sitting:
    """Without the rulings on sentences that have since been flagged, reopened, repaired or withheld."""
    stored = request.session.get(_key(request, page))
    if not stored or time.time() - stored["time"] > LONGEST_PAUSE:
        return Sitting(waiting, [], _next_waiting(waiting, 0))
    with_ruling = gate.sentences(request.project).filter(final__kind=Kind.RULING)
    still_ruled: set[int] = set()
    for ids in in_batches(stored["ruled"]):
        still_ruled.update(with_ruling.filter(pk__in=ids).values_list("pk", flat=True))
    resume_at = stored["resume_at"]
    if resume_at not in waiting:
        resume_at = _next_waiting(waiting, resume_at)
    return Sitting(waiting, [pk for pk in stored["ruled"] if pk in still_ruled], resume_at)


def note_ruling(request: ProjectRequest, page: str, sitting: Sitting, pk: int) -> Sitting:
    """Returns the sitting as it is now. After a changed ruling, it goes on where it was."""
    waiting = [other for other in sitting.waiting if other != pk]
    ruled = [*(other for other in sitting.ruled if other != pk), pk]
    resume_at = sitting.resume_at if pk in sitting.ruled else sitting.after(pk)
    if not waiting:
        resume_at = 0
    request.session[_key(request, page)] = {"ruled": ruled, "resume_at": resume_at, "time": time.time()}
    return Sitting(waiting, ruled, resume_at)


def _key(request: ProjectRequest, page: str) -> str:
    return f"rulings:{request.project.pk}:{page}"


def _next_waiting(waiting: list[int], pk: int) -> int:
    """Going round; 0 if none waits. From one that no longer waits, the first with a higher id, so that a colleague's
    ruling sends nobody back to the start."""
    if pk in waiting:
        return waiting[(waiting.index(pk) + 1) % len(waiting)]
    later = [other for other in waiting if other > pk]
    return next(iter(later or waiting), 0)
