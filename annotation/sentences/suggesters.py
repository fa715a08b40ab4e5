"""Each project's suggester of labels, which this process learns from the newest finals and keeps for a minute."""

import threading
import time
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from django.db.models import QuerySet

from annotation import answers, gate
from annotation.models import Outcome
from annotation.models.work import of_judged_final
from annotation.text.suggestions.learning import MOST_FINALS, Suggester
from corpus.base.batches import in_batches
from corpus.models import Project
from corpus.text.records import TRAIN, Answer

SECONDS_KEPT = 60
PROJECTS_KEPT = 8
MOST_ROWS = 2 * MOST_FINALS  # Some finals teach nothing, so more are read than are needed.
FASTEST_READING = 15  # characters a second


class _Kept(NamedTuple):
    basis: Hashable
    learned_at: float
    suggester: Suggester

    @property
    def is_recent(self) -> bool:
        return time.monotonic() < self.learned_at + SECONDS_KEPT


class _FinalRow(NamedTuple):
    """The columns of `_newest_finals`."""

    pk: int
    spoken: str
    written: str
    labelled: bool
    seconds: float | None
    outcome: str
    drafter: str | None  # of the draft that was on screen
    prompt_version: int | None


_kept: dict[int, _Kept] = {}  # by project
_learning = threading.Lock()


def of(project: Project) -> Suggester:
    """New finals count within a minute. A change to the labels, the splits or what is withheld counts at once."""
    basis = (project.created_at, project.scheme, project.split_version, project.withheld_stamp)
    kept = _kept.get(project.pk)
    # While one thread learns, the others go on with what they have.
    if kept and kept.basis == basis and (kept.is_recent or _learning.locked()):
        return kept.suggester
    with _learning:
        kept = _kept.get(project.pk)
        if not kept or kept.basis != basis or not kept.is_recent:
            kept = _Kept(basis, time.monotonic(), Suggester(project.scheme, _finals(project)))
            _kept[project.pk] = kept
        if len(_kept) > PROJECTS_KEPT:
            del _kept[min(_kept, key=lambda pk: _kept[pk].learned_at)]
        return kept.suggester


def _finals(project: Project) -> Iterator[tuple[str, Answer]]:
    rows = map(_FinalRow._make, _newest_finals(project))
    for batch in in_batches([row for row in rows if row.labelled and not _may_be_unread(row)], MOST_FINALS // 4):
        labels = answers.labels_where(project.scheme, annotation__in=[row.pk for row in batch])
        for row in batch:
            yield row.spoken, Answer(row.written, labels.get(row.pk, ()))


def _newest_finals(project: Project) -> QuerySet[Any, Any]:
    """A final has no split until one is needed. From the moment that it is in dev or test, it no longer counts."""
    finals = gate.sentences(project).filter(final__isnull=False, sentence__split__in=("", TRAIN), sentence__gold=None)
    return finals.order_by("-final_id").values_list(
        "final",
        "sentence__spoken_text",
        "final__written_text",
        "final__labelled",
        of_judged_final("seconds"),
        of_judged_final("outcome"),
        "final__shown_draft__drafter",
        "final__shown_draft__prompt_version",
    )[:MOST_ROWS]


def _may_be_unread(row: _FinalRow) -> bool:
    """Whether its labels may only repeat what a machine offered: it was saved faster than anyone reads, or it is the
    unchanged draft of a drafter that labels its own edits and nothing else."""
    if row.seconds is not None and row.seconds * FASTEST_READING < len(row.spoken):
        return True
    return row.outcome == Outcome.ACCEPTED and not answers.judges_every_label(row.drafter or "", row.prompt_version)
