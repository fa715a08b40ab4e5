"""Who reviews what next. A reviewer leases a run, and one conditional UPDATE decides who gets it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation import drafts
from annotation.models import SentenceState, Skip, Slot, Status
from corpus.models import Project, User

LEASE = timedelta(minutes=20)


@dataclass(frozen=True, slots=True)
class Wait:
    """Why a reviewer has nothing to do just now."""

    drafts_coming: int
    held_by_others: int
    skipped: int
    free_at: datetime | None


def next_sentence(project: Project, user: User) -> SentenceState | None:
    """The first open sentence of the reviewer's run that they have not skipped, leasing a run if they have none."""
    while slot := _renewed(project, user) or _leased(project, user):
        rest = SentenceState.objects.filter(run=slot.run_id, status=Status.OPEN)
        if state := _to_do(slot, user).first():
            return state
        with transaction.atomic():
            # Marked before the look, so that a sentence which reopens meanwhile unmarks it afterwards.
            Slot.objects.filter(pk=slot.pk).update(done=True, expires_at=None)
            if rest.exists():
                Slot.objects.filter(pk=slot.pk).update(done=False, holder=None)
    return None


def peek(project: Project, user: User, after: int) -> SentenceState | None:
    """What would be next in the reviewer's run once that sentence is saved. It leases nothing."""
    slot = _unfinished(project).filter(holder=user).order_by("pk").first()
    return _to_do(slot, user).exclude(pk=after).first() if slot else None


def _to_do(slot: Slot, user: User) -> QuerySet[SentenceState]:
    rest = SentenceState.objects.filter(run=slot.run_id, status=Status.OPEN).exclude(skips__user=user)
    return rest.select_related("sentence__document").order_by("sentence__position")


def wait(project: Project, user: User) -> Wait:
    held = _unfinished(project).filter(expires_at__gt=timezone.now())
    unreviewed = SentenceState.objects.of(project).filter(status=Status.OPEN)
    return Wait(
        drafts_coming=unreviewed.filter(draft=None).count() if drafts.are_coming(project) else 0,
        held_by_others=unreviewed.filter(run__in=held.values("run")).count(),
        skipped=unreviewed.filter(skips__user=user).count(),
        free_at=held.aggregate(first=Min("expires_at"))["first"],
    )


def skip(user: User, sentence_id: int) -> None:
    if SentenceState.objects.filter(pk=sentence_id, status=Status.OPEN).exists():
        Skip.objects.get_or_create(state_id=sentence_id, user=user)


def unskip(project: Project, user: User) -> None:
    Skip.objects.filter(state__project=project, user=user).delete()


def holds(user: User, state: SentenceState) -> bool:
    return Slot.objects.filter(run=state.run_id, holder=user, done=False).exists()


def hand_back(project: Project, user: User) -> None:
    _unfinished(project).filter(holder=user).update(holder=None, expires_at=None)


def _unfinished(project: Project) -> QuerySet[Slot]:
    return Slot.objects.filter(project=project, done=False)


def _renewed(project: Project, user: User) -> Slot | None:
    """An expired lease is still the reviewer's until someone else takes it."""
    own = Slot.objects.filter(holder=user, project=project, done=False)
    slot = own.order_by("pk").first()
    return slot if slot and own.filter(pk=slot.pk).update(expires_at=timezone.now() + LEASE) else None


def _leased(project: Project, user: User) -> Slot | None:
    now = timezone.now()
    free = _unfinished(project).filter(Q(expires_at=None) | Q(expires_at__lte=now))
    unskipped = SentenceState.objects.filter(run=OuterRef("run"), status=Status.OPEN).exclude(skips__user=user)
    offered = free.filter(Exists(unskipped), run__document__batch__published=True).order_by("pk")
    if drafts.are_coming(project):
        undrafted = SentenceState.objects.filter(run=OuterRef("run"), status=Status.OPEN, draft=None, draft_failure="")
        offered = offered.exclude(Exists(undrafted))
    while slot := offered.first():
        if free.filter(pk=slot.pk).update(holder=user, expires_at=now + LEASE):
            return slot
    return None
