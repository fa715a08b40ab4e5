"""Speakers, such as the interviewer, whose sentences stand as context, and are neither reviewed nor released."""

from collections.abc import Collection, Sequence

from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone

from annotation.models import Exclusion, SentenceState
from annotation.models.work import States
from annotation.sentences import states
from corpus.base.batches import in_batches
from corpus.models import Document, Project, User

SET_ASIDE = Q(exclusion__reason=Exclusion.Reason.CONTEXT_ONLY, exclusion__author=None)


def sizes(document: Document) -> dict[str, int]:
    spoken = document.sentences.filter(retired=False).exclude(speaker="")
    return dict(spoken.values_list("speaker").annotate(n=Count("pk")).order_by("-n", "speaker"))


def choose(document: Document, added: Collection[str], removed: Collection[str], user: User) -> tuple[int, int]:
    """Returns how many sentences were set aside, and how many came back. Their reviews stay either way."""
    with transaction.atomic():
        document.project.lock()
        document.refresh_from_db(fields=["context_speakers"])
        new = [name for name in added if name not in document.context_speakers]
        document.context_speakers = [name for name in (*document.context_speakers, *new) if name not in removed]
        document.save(update_fields=["context_speakers"])
        own = SentenceState.unfiltered.filter(run__document=document)
        back = _bring_back(document.project, own.filter(sentence__speaker__in=removed), user)
        return apply(document, own.filter(sentence__speaker__in=new)), back


def follow(document: Document, sentences: Sequence[int], user: User) -> None:
    """For sentences that have just been made, or given to another speaker. Call inside a transaction."""
    own = SentenceState.unfiltered.filter(pk__in=sentences)
    _bring_back(document.project, own.exclude(sentence__speaker__in=document.context_speakers), user)
    apply(document, own)


def apply(document: Document, among: States) -> int:
    """Sets aside those that the document's context speakers say. Call inside a transaction."""
    locked = states.lock_all(among.filter(sentence__speaker__in=document.context_speakers, exclusion=None))
    set_aside(locked)
    states.derive_statuses(locked, document.project.scheme, "exclusion")
    return len(locked)


def apply_to(project: Project, sentences: Sequence[int]) -> None:
    """For sentences whose other exclusion has ended. Their speaker may have become context meanwhile."""
    for ids in in_batches(sentences):
        for document in Document.objects.filter(project=project, sentences__in=ids).distinct():
            apply(document, SentenceState.unfiltered.filter(pk__in=ids, run__document=document))


def set_aside(unsettled: Sequence[SentenceState]) -> None:
    rows = (Exclusion(sentence_id=state.pk, reason=Exclusion.Reason.CONTEXT_ONLY) for state in unsettled)
    for state, exclusion in zip(unsettled, Exclusion.objects.bulk_create(rows), strict=True):
        state.exclusion = exclusion


def _bring_back(project: Project, among: States, user: User) -> int:
    """An exclusion as sensitive stays, and the one beneath it ends."""
    locked = states.lock_all(among.filter(SET_ASIDE))
    standing = Exclusion.objects.filter(reason=Exclusion.Reason.CONTEXT_ONLY, author=None, lifted_at=None)
    standing.filter(sentence__in=among.values("pk")).update(lifted_by=user, lifted_at=timezone.now())
    for state in locked:
        state.exclusion = None
    states.derive_statuses(locked, project.scheme, "exclusion")
    return len(locked)
