"""Speakers, such as the interviewer, whose sentences stand as context and are not reviewed."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone

from annotation import states
from annotation.models import Exclusion, SentenceState, Status
from corpus.models import Document, User

SET_ASIDE = Q(exclusion__reason=Exclusion.Reason.CONTEXT_ONLY, exclusion__author=None)


def sizes(document: Document) -> dict[str, int]:
    spoken = document.sentences.filter(retired=False).exclude(speaker="")
    return dict(spoken.values_list("speaker").annotate(n=Count("pk")).order_by("-n", "speaker"))


def choose(document: Document, speakers: Sequence[str], user: User) -> None:
    with transaction.atomic():
        document.context_speakers = list(speakers)
        document.save(update_fields=["context_speakers"])
        own = SentenceState.objects.filter(SET_ASIDE, run__document=document)
        back = states.lock_all(own.exclude(sentence__speaker__in=speakers))
        for state in back:
            Exclusion.objects.filter(pk=state.exclusion_id or 0).update(lifted_by=user, lifted_at=timezone.now())
            state.exclusion = None
        states.settle_all(back, document.project.scheme, "exclusion")
        apply(document)


def apply(document: Document) -> None:
    """Sets aside their sentences that nobody has worked on. Call inside a transaction."""
    theirs = SentenceState.objects.filter(run__document=document, sentence__speaker__in=document.context_speakers)
    locked = states.lock_all(theirs.filter(status=Status.OPEN, passes=0, flag=None))
    set_aside(locked)
    states.settle_all(locked, document.project.scheme, "exclusion")


def set_aside(unsettled: Sequence[SentenceState]) -> None:
    rows = (Exclusion(sentence_id=state.pk, reason=Exclusion.Reason.CONTEXT_ONLY) for state in unsettled)
    for state, exclusion in zip(unsettled, Exclusion.objects.bulk_create(rows), strict=True):
        state.exclusion = exclusion
