"""What became of a person's answers that did not stay the final, and the reasons that were given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy

from annotation import answers, gate
from annotation.models import SETTLED_BY_RULE, Annotation, Bookmark, Kind, Reopening, SentenceState, Status
from annotation.models.work import of_judged_final
from annotation.reviewing.adjudication import ANSWER_KINDS
from corpus.base.batches import in_batches
from corpus.models import Project, User
from corpus.text.records import Answer


class Fate(models.TextChoices):
    OVERRULED = "overruled", gettext_lazy("Overruled")
    SENT_BACK = "sent_back", gettext_lazy("Sent back")
    ALSO_ACCEPTABLE = "also_acceptable", gettext_lazy("Also acceptable")
    SETTLED = "settled", gettext_lazy("Settled by rule")
    CHANGED_IN_BULK = "changed_in_bulk", gettext_lazy("Changed in bulk")


@dataclass(frozen=True, slots=True)
class Item:
    """It holds ids, since a person may have thousands. annotation.web.feedback_rows loads those of one page."""

    fate: Fate
    time: datetime
    sentence_id: int
    own_id: int  # the person's annotation
    other_id: int | None = None  # the annotation that took its place
    reopening_id: int | None = None


def is_overruled(answer: Answer, ruled_answer: Answer, all_right: bool) -> bool:
    """The one rule, for the lead's figures and for all that a reviewer is told."""
    return not (all_right or answers.agree(answer, ruled_answer))


def of_person(project: Project, user: User) -> list[Item]:
    """For their last answer to each sentence, the newest first."""
    items = {item.sentence_id: item for item in _sent_back(project, user)}
    items |= {item.sentence_id: item for item in _replaced(project, user)}
    return sorted(items.values(), key=lambda item: (item.time, item.sentence_id), reverse=True)


def _own_answers(user: User) -> models.QuerySet[Annotation]:
    return Annotation.unfiltered.filter(author=user, kind__in=ANSWER_KINDS)


def _last_answer_ids(user: User, sentence_ids: Sequence[int]) -> dict[int, int]:
    return dict(_own_answers(user).filter(sentence__in=sentence_ids).order_by("pk").values_list("sentence", "pk"))


def _sent_back(project: Project, user: User) -> Iterator[Item]:
    """Only where a reason was given, since a lead who reopens whole documents says nothing of any one answer. It ends
    when the sentence has come to the same final."""
    answered = gate.sentences(project).filter(pk__in=_own_answers(user).values("sentence"), set_aside_up_to__gt=0)
    reopenings = Reopening.objects.filter(sentence__in=answered.values("pk"), undone_at=None).exclude(reason="")
    for batch in in_batches(reopenings.order_by("pk").values_list("pk", "sentence", "created_at")):
        ids = [sentence_id for _pk, sentence_id, _time in batch]
        own = _own_answers(user).filter(sentence__in=ids)
        last = {row[0]: row for row in own.order_by("pk").values_list("sentence", "pk", "created_at")}
        finals = dict(answered.filter(pk__in=ids, status=Status.FINAL).values_list("pk", "final"))
        given = answers.by_id(project.scheme, {*finals.values(), *(last[sentence_id][1] for sentence_id in finals)})
        for pk, sentence_id, time in batch:
            _sentence_id, own_id, answered_at = last[sentence_id]
            is_upheld = sentence_id in finals and answers.agree(given[own_id], given[finals[sentence_id]])
            if answered_at <= time and not is_upheld:
                yield Item(Fate.SENT_BACK, time, sentence_id, own_id, reopening_id=pk)


def _replaced(project: Project, user: User) -> Iterator[Item]:
    """Only finals are read, so nothing comes from a sentence whose answers are hidden."""
    decided = gate.sentences(project).filter(
        Q(final__kind=Kind.RULING) | SETTLED_BY_RULE, status=Status.FINAL, pk__in=_own_answers(user).values("sentence")
    )
    rows = decided.annotate(
        judged=of_judged_final("pk"),
        judged_kind=of_judged_final("kind"),
        judged_at=of_judged_final("created_at"),
        all_right=of_judged_final("all_right"),
        alternatives=of_judged_final("alternatives"),
        final_at=F("final__created_at"),
        chosen=F("settlement__chosen"),
        settled_at=F("settlement__created_at"),
    )
    names = ("pk", "final", "set_aside_up_to", *rows.query.annotations)
    batch: Sequence[Any]
    for batch in in_batches(rows.values_list(*names, named=True)):
        own_ids = _last_answer_ids(user, [row.pk for row in batch])
        ids = {*own_ids.values(), *(pk for row in batch for pk in (row.final, row.judged, *(row.alternatives or ())))}
        given = answers.by_id(project.scheme, ids)
        # An erasure may have deleted some meanwhile.
        for row in (row for row in batch if {own_ids.get(row.pk), row.final, row.judged} <= given.keys()):
            if item := _item(row, own_ids[row.pk], given):
                yield item


def _item(row: Any, own_id: int, given: dict[int, Answer]) -> Item | None:
    """`row.judged` is the final as people arrived at it, before any change in bulk."""
    own = given[own_id]
    if row.judged_kind == Kind.RULING and is_overruled(own, given[row.judged], row.all_right):
        return Item(Fate.OVERRULED, row.judged_at, row.pk, own_id, row.judged)
    if own_id <= row.set_aside_up_to or answers.agree(own, given[row.final]):
        return None
    if answers.agree(own, given[row.judged]):
        return Item(Fate.CHANGED_IN_BULK, row.final_at, row.pk, own_id, row.final)
    if row.all_right:
        # A ruling from before alternatives were kept names none.
        accepted = [given[pk] for pk in row.alternatives or () if pk in given] or [own]
        if any(answers.agree(own, answer) for answer in accepted):
            return Item(Fate.ALSO_ACCEPTABLE, row.judged_at, row.pk, own_id, row.judged)
    if row.chosen == row.judged:
        return Item(Fate.SETTLED, row.settled_at, row.pk, own_id, row.judged)
    return None


def why_sent_back(state: SentenceState) -> Reopening | None:
    """For a sentence that is in review again: the last reopening, if it has a reason. Pass that through the gate."""
    if state.status != Status.OPEN or not state.set_aside_up_to:
        return None
    last = Reopening.objects.filter(sentence=state.pk, undone_at=None).select_related("author").order_by("pk").last()
    return last if last and last.reason else None


def read_until(project: Project, user: User) -> datetime | None:
    return Bookmark.objects.filter(project=project, user=user).values_list("feedback_until", flat=True).first()


def mark_read(project: Project, user: User, until: datetime) -> None:
    Bookmark.advance(project, user, "feedback_until", until)
