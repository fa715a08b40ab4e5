"""Speakers whose sentences stand as context, and are neither reviewed nor released.

They are those that a document names, and the interviewers and narrators of a project that reviews only the subject.
`is_context_only` is the rule. The other functions bring the sentences' exclusions into line with it.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Protocol

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.models import Exclusion, ReviewSettings, SentenceState
from annotation.models.work import States
from annotation.sentences import states
from corpus.base.batches import in_batches
from corpus.models import Document, Project, User
from corpus.text.speakers import OTHER_ROLES, UNKNOWN_SPEAKER

SET_ASIDE = Q(exclusion__reason=Exclusion.Reason.CONTEXT_ONLY, exclusion__author=None)
NOT_THE_SUBJECT = Q(sentence__role__in=OTHER_ROLES)


class Attributed(Protocol):
    """A sentence or a record."""

    @property
    def speaker(self) -> str: ...
    @property
    def role(self) -> str: ...
    @property
    def guess(self) -> str: ...


class Moved(NamedTuple):
    """How many sentences became context only, and how many came back. Their reviews stay either way."""

    set_aside: int = 0
    brought_back: int = 0


class _Row(NamedTuple):
    pk: int
    speaker: str
    role: str
    guess: str
    context_speakers: list[str]


def is_context_only(sentence: Attributed, context_speakers: Collection[str], subject_only: bool) -> bool:
    """A guess leaves nothing out of review: a name counts once the speaker is known, and a role once it is."""
    if sentence.speaker in context_speakers and sentence.guess not in UNKNOWN_SPEAKER:
        return True
    return subject_only and sentence.role in OTHER_ROLES and not sentence.guess


def reviews_only_the_subject(project: Project) -> bool:
    return ReviewSettings.objects.filter(project=project, subject_only=True).exists()


def choose(document: Document, added: Collection[str], removed: Collection[str], user: User) -> Moved:
    with transaction.atomic():
        document.project.lock()
        document.refresh_from_db(fields=["context_speakers"])
        new = [name for name in added if name not in document.context_speakers]
        document.context_speakers = [name for name in (*document.context_speakers, *new) if name not in removed]
        document.save(update_fields=["context_speakers"])
        sentences = SentenceState.unfiltered.filter(run__document=document)
        brought_back_count = _bring_back(document.project, sentences.filter(sentence__speaker__in=removed), user)
        return Moved(apply(document, sentences.filter(sentence__speaker__in=new)), brought_back_count)


def follow(document: Document, sentences: Iterable[int], user: User) -> Moved:
    """For sentences that have just been made, or whose speaker, role or guess has changed. Call under the project's
    lock."""
    set_aside_count = brought_back_count = 0
    for ids in in_batches(sentences):
        changed = SentenceState.unfiltered.filter(pk__in=ids)
        brought_back_count += _bring_back(document.project, changed, user)
        set_aside_count += apply(document, changed)
    return Moved(set_aside_count, brought_back_count)


def follow_subject_only(project: Project, among: States, user: User | None) -> Moved:
    """For sentences that may predate the project's choice to review only the subject, or everyone. Call under the
    project's lock."""
    others = among.filter(NOT_THE_SUBJECT)
    if reviews_only_the_subject(project):
        return Moved(set_aside=_apply(project, others.filter(sentence__guess="")))
    return Moved(brought_back=_bring_back(project, others, user))


def apply(document: Document, among: States) -> int:
    """Sets aside those that are context only and not yet excluded, and counts them. Call inside a transaction."""
    return _apply(document.project, among.filter(run__document=document))


def _apply(project: Project, among: States) -> int:
    context_ids, _other_ids = _divide(project, among.filter(exclusion=None))
    count = 0
    for ids in in_batches(context_ids):
        locked = states.lock_all(SentenceState.unfiltered.filter(pk__in=ids, exclusion=None))
        set_aside(locked)
        states.derive_statuses(locked, project.scheme, "exclusion")
        count += len(locked)
    return count


def apply_to(project: Project, sentences: Iterable[int]) -> None:
    """For sentences whose other exclusion has ended. Their speaker may have become context meanwhile."""
    for ids in in_batches(sentences):
        _apply(project, SentenceState.unfiltered.filter(pk__in=ids))


def set_aside(sentences: Sequence[SentenceState]) -> None:
    """Stores an exclusion for each. The caller derives their statuses and saves them."""
    rows = (Exclusion(sentence_id=state.pk, reason=Exclusion.Reason.CONTEXT_ONLY) for state in sentences)
    for state, exclusion in zip(sentences, Exclusion.objects.bulk_create(rows), strict=True):
        state.exclusion = exclusion


def restored_among(project: Project, ids: Sequence[int]) -> set[int]:
    """Those that the rule makes context only, and that someone has brought back all the same."""
    context_ids, _other_ids = _divide(project, SentenceState.unfiltered.filter(pk__in=ids, exclusion=None))
    return set(context_ids)


def with_restored_sentence(project: Project, documents: QuerySet[Document]) -> set[int]:
    """The ids of those in which someone has restored a sentence that, made anew, would be context only again."""
    lifted = Exclusion.objects.filter(sentence=OuterRef("pk"), lifted_by__isnull=False)
    restored = SentenceState.unfiltered.filter(Exists(lifted), run__document__in=documents, exclusion=None)
    context_ids, _other_ids = _divide(project, restored)
    document_ids: set[int] = set()
    for ids in in_batches(context_ids):
        document_ids.update(SentenceState.unfiltered.filter(pk__in=ids).values_list("run__document", flat=True))
    return document_ids


def _divide(project: Project, among: States) -> tuple[list[int], list[int]]:
    """The ids of those that the rule makes context only, and of the rest."""
    rows = among.order_by("pk").values_list(
        "pk", "sentence__speaker", "sentence__role", "sentence__guess", "sentence__document__context_speakers"
    )
    if not rows:
        return [], []
    subject_only = reviews_only_the_subject(project)
    context_ids: list[int] = []
    other_ids: list[int] = []
    for row in map(_Row._make, rows):
        ids = context_ids if is_context_only(row, row.context_speakers, subject_only) else other_ids
        ids.append(row.pk)
    return context_ids, other_ids


def _bring_back(project: Project, among: States, user: User | None) -> int:
    """Lifts the context-only exclusions that the rule no longer asks for. A sentence that is also excluded as
    sensitive stays excluded."""
    in_force = Exclusion.objects.filter(reason=Exclusion.Reason.CONTEXT_ONLY, author=None, lifted_at=None)
    _context_ids, other_ids = _divide(project, among.filter(Exists(in_force.filter(sentence=OuterRef("pk")))))
    count = 0
    for ids in in_batches(other_ids):
        locked = states.lock_all(SentenceState.unfiltered.filter(SET_ASIDE, pk__in=ids))
        in_force.filter(sentence__in=ids).update(lifted_by=user, lifted_at=timezone.now())
        for state in locked:
            state.exclusion = None
        states.derive_statuses(locked, project.scheme, "exclusion")
        count += len(locked)
    return count
