"""Which sentences want a draft, and storing drafts. A draft never touches a person's work."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, Subquery
from django.utils import timezone

from annotation import answers, gate
from annotation.models import Annotation, DrafterName, DraftingNotice, Kind, SentenceState, Slot, Status
from annotation.models.work import States
from corpus.models import Project
from corpus.text.records import Answer


@dataclass(frozen=True, slots=True)
class DraftResult:
    """A drafter's answer for a sentence, or the reason why there is none."""

    sentence_id: int
    answer: Answer | None
    failure: str = ""
    prompt_version: int | None = None
    context_cut: bool = False


def needing_drafts(project: Project, again: bool = False) -> States:
    """What has no draft; with `again`, also drafts that nobody has reviewed or holds, unless a
    repair carried them over from a person."""
    held = Slot.objects.filter(run=OuterRef("run"), done=False, expires_at__gt=timezone.now())
    wanted = Q(draft=None) | (~Exists(held) & Q(draft__parent__author=None, passes=0)) if again else Q(draft=None)
    return gate.sentences(project).filter(wanted, status=Status.OPEN)


def store(project: Project, job: int, drafter: str, model: str, attempts: Sequence[DraftResult]) -> list[DraftResult]:
    """Stores the attempts whose sentences still want them, once for each job, and returns those."""
    ids = [attempt.sentence_id for attempt in attempts]
    with transaction.atomic(savepoint=False):
        SentenceState.unfiltered.filter(pk__in=ids).update(status=F("status"))  # rivals take turns from here
        waiting = set(
            needing_drafts(project, again=True).filter(pk__in=ids, draft_job__lt=job).values_list("pk", flat=True)
        )
        kept = [attempt for attempt in attempts if attempt.sentence_id in waiting]
        entries = [
            (
                Annotation(
                    sentence_id=a.sentence_id,
                    kind=Kind.DRAFT,
                    drafter=drafter,
                    model=model,
                    prompt_version=a.prompt_version,
                    context_cut=a.context_cut,
                ),
                a.answer,
            )
            for a in kept
            if a.answer
        ]
        answers.append(project.scheme, entries)
        note_drafters(project, (row for row, _answer in entries))
        newest = (
            Annotation.unfiltered.filter(sentence=OuterRef("pk"), kind=Kind.DRAFT, asked_by=None)
            .order_by("-pk")
            .values("pk")[:1]
        )
        for failure in {attempt.failure for attempt in kept}:
            alike = SentenceState.unfiltered.filter(pk__in=[a.sentence_id for a in kept if a.failure == failure])
            alike.update(draft=Subquery(newest), draft_failure=failure, draft_job=job)
    return kept


def note_drafters(project: Project, drafts: Iterable[Annotation | None]) -> None:
    names = sorted({draft.drafter for draft in drafts if draft})
    DrafterName.objects.bulk_create((DrafterName(project=project, name=name) for name in names), ignore_conflicts=True)


def announce(project: Project, until: datetime) -> None:
    """Until then, the queue holds back runs that still lack drafts."""
    notice = DraftingNotice(project=project, until=until)
    DraftingNotice.objects.bulk_create(
        [notice], update_conflicts=True, update_fields=["until"], unique_fields=["project"]
    )


def are_coming(project: Project) -> bool:
    return DraftingNotice.objects.filter(project=project, until__gt=timezone.now()).exists()
