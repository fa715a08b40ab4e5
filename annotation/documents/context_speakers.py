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


def sentence_counts(document: Document) -> dict[str, int]:
    """How many sentences each speaker has, the most first."""
    sentences = document.sentences.filter(retired=False).exclude(speaker="")
    return dict(sentences.values_list("speaker").annotate(n=Count("pk")).order_by("-n", "speaker"))


def choose(document: Document, added: Collection[str], removed: Collection[str], user: User) -> tuple[int, int]:
    """Returns how many sentences were set aside, and how many came back. Their reviews stay either way."""
    with transaction.atomic():
        document.project.lock()
        document.refresh_from_db(fields=["context_speakers"])
        new = [name for name in added if name not in document.context_speakers]
        document.context_speakers = [name for name in (*document.context_speakers, *new) if name not in removed]
        document.save(update_fields=["context_speakers"])
        sentences = SentenceState.unfiltered.filter(run__document=document)
        brought_back_count = _bring_back(document.project, sentences.filter(sentence__speaker__in=removed), user)
        set_aside_count = apply(document, sentences.filter(sentence__speaker__in=new))
        return set_aside_count, brought_back_count


def follow(document: Document, sentences: Sequence[int], user: User) -> None:
    """For sentences that have just been made, or given to another speaker. Call inside a transaction."""
    changed = SentenceState.unfiltered.filter(pk__in=sentences)
    _bring_back(document.project, changed.exclude(sentence__speaker__in=document.context_speakers), user)
    apply(document, changed)


def apply(document: Document, among: States) -> int:
    """Sets aside the sentences of the document's context speakers, and counts them. Call inside a transaction."""
    locked = states.lock_all(among.filter(sentence__speaker__in=document.context_speakers, exclusion=None))
    set_aside(locked)
    states.derive_statuses(locked, document.project.scheme, "exclusion")
    return len(locked)


def apply_to(project: Project, sentences: Sequence[int]) -> None:
    """For sentences whose other exclusion has ended. Their speaker may have become context meanwhile."""
    for ids in in_batches(sentences):
        for document in Document.objects.filter(project=project, sentences__in=ids).distinct():
            apply(document, SentenceState.unfiltered.filter(pk__in=ids, run__document=document))


def set_aside(sentences: Sequence[SentenceState]) -> None:
    """Stores an exclusion for each. The caller derives their statuses and saves them."""
    rows = (Exclusion(sentence_id=state.pk, reason=Exclusion.Reason.CONTEXT_ONLY) for state in sentences)
    for state, exclusion in zip(sentences, Exclusion.objects.bulk_create(rows), strict=True):
        state.exclusion = exclusion


def _bring_back(project: Project, among: States, user: User) -> int:
    """Lifts the context-only exclusions. A sentence that is also excluded as sensitive stays excluded."""
    locked = states.lock_all(among.filter(SET_ASIDE))
    in_force = Exclusion.objects.filter(reason=Exclusion.Reason.CONTEXT_ONLY, author=None, lifted_at=None)
    in_force.filter(sentence__in=among.values("pk")).update(lifted_by=user, lifted_at=timezone.now())
    for state in locked:
        state.exclusion = None
    states.derive_statuses(locked, project.scheme, "exclusion")
    return len(locked)
