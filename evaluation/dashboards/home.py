"""What the Overview tells a person of their own work."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from annotation.reviewing import adjudication, admission, backlog, discussion, feedback
from annotation.reviewing.admission import Standing
from annotation.reviewing.backlog import Backlog
from annotation.reviewing.feedback import Fate, Item
from annotation.web import feedback_rows
from annotation.web.feedback_rows import FeedbackRow
from corpus.models import Project, Role, User
from evaluation.agreement import reviewer_stats

ROWS_SHOWN = 3
# These ask the person to do something differently. The others are listed on the page of their own work.
INSTRUCTIVE = (Fate.OVERRULED, Fate.SENT_BACK)


@dataclass(frozen=True, slots=True)
class Waiting:
    standing: Standing
    backlog: Backlog
    disputes: int
    unread_discussions: int


@dataclass(frozen=True, slots=True)
class Tally:
    by_fate: list[tuple[Fate, int]]  # those that occur
    total: int
    new: int
    newest: datetime | None


@dataclass(frozen=True, slots=True)
class Record:
    figures: dict[str, Any] | None  # the person's row on the lead's Agreement page
    tally: Tally
    rows: list[FeedbackRow]


def waiting_for(project: Project, user: User, role: Role) -> Waiting:
    return Waiting(
        admission.standing_of(project, user),
        backlog.of_person(project, user),
        adjudication.disputes(project, user).count() if role >= Role.SENIOR else 0,
        discussion.unread(project, user).values("flag").distinct().count(),
    )


def tally(items: Sequence[Item], read_until: datetime | None) -> Tally:
    counts = Counter(item.fate for item in items)
    new_count = sum(read_until is None or item.time > read_until for item in items)
    by_fate = [(fate, counts[fate]) for fate in Fate if counts[fate]]
    return Tally(by_fate, len(items), new_count, items[0].time if items else None)


def record_of(project: Project, user: User) -> Record:
    items = feedback.of_person(project, user)
    read_until = feedback.read_until(project, user)
    latest = [item for item in items if item.fate in INSTRUCTIVE][:ROWS_SHOWN]
    rows = feedback_rows.rows_for(project, latest, read_until)
    return Record(reviewer_stats.of_person(project, user), tally(items, read_until), rows)
