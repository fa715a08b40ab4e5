"""One pass over a project's finals: who finished them, when, and from which drafts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from annotation import gate
from annotation.answers import REPAIR_DRAFTER
from annotation.models import SentenceState
from annotation.models.work import of_judged_final
from annotation.sentences.finals import finished_at
from annotation.text.draft_changes import changed_characters
from corpus.base.compiled_queries import compiled_query
from corpus.models import Project
from evaluation.statistics.corrections import DraftedFinal, Source

READ_AT_ONCE = 2_000
RECENT = timedelta(days=16)  # the days that the Overview plots, in any time zone
QUARTER = 900  # seconds. In every time zone, midnight falls on a quarter of an hour.


@dataclass(frozen=True, slots=True)
class Author:
    id: int | None  # None for those that were imported as final
    name: str | None
    finals: int


@dataclass(frozen=True, slots=True)
class Finals:
    authors: list[Author]  # by their number of finals
    imported: int  # their last answer came in a file, so they have no day
    first_at: datetime | None
    last_at: datetime | None
    # Of the recent ones: the Unix time at which a quarter of an hour began, an author's id, and their finals in it.
    recent: list[tuple[int, int | None, int]]


@compiled_query
def _finals_after(project: Any, final: int) -> QuerySet[SentenceState, Any]:
    finals = gate.counted(project).filter(final__gt=final).order_by("final")
    return finals.values_list(
        "final",
        of_judged_final("author"),
        of_judged_final("author__username"),
        finished_at(),
        "final__outcome",
        "final__written_text",
        "final__shown_draft__written_text",
        "final__shown_draft__created_at",
        "final__shown_draft__asked_by",
        "final__shown_draft__drafter",
        "final__shown_draft__model",
        "final__shown_draft__prompt_version",
        "final__shown_draft__guideline_version",
    )[:READ_AT_ONCE]


def _rows(project: Project) -> Iterator[Any]:
    """A sensitive sentence is excluded, so it has no final."""
    rows = _finals_after(project.pk, 0)
    yield from rows
    while len(rows) == READ_AT_ONCE:
        rows = _finals_after(project.pk, rows[-1][0])
        yield from rows


def of_project(project: Project) -> tuple[Finals, list[DraftedFinal]]:
    since = timezone.now() - RECENT
    by_author: Counter[tuple[int | None, str | None]] = Counter()
    by_quarter: Counter[tuple[int, int | None]] = Counter()
    times = []
    drafted = []
    for _final, author_id, name, time, outcome, written, draft, drafted_at, asked_by, *origin in _rows(project):
        by_author[author_id, name] += 1
        if time:
            times.append(time)
        if time and time >= since:
            by_quarter[int(time.timestamp()) // QUARTER * QUARTER, author_id] += 1
        source = Source(*origin)
        # An imported history may name no outcome, and a repair's draft may be a person's earlier answer.
        if draft and outcome and source.drafter != REPAIR_DRAFTER:
            changed = changed_characters(draft, written)
            drafted.append(
                DraftedFinal(source, drafted_at, asked_by is not None, time or drafted_at, len(draft), changed, outcome)
            )
    finals = Finals(
        authors=[Author(*author, count) for author, count in by_author.most_common()],
        imported=by_author.total() - len(times),
        first_at=min(times, default=None),
        last_at=max(times, default=None),
        recent=[(*quarter_and_author, count) for quarter_and_author, count in by_quarter.items()],
    )
    return finals, drafted
