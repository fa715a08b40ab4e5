"""Who reviews what next. A reviewer leases a slot of a run, and one conditional UPDATE decides who gets it."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any

from django.db import transaction
from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation import gate
from annotation.models import ReviewPass, SentenceState, Skip, Slot, Status
from annotation.models.work import States
from annotation.reviewing import gold
from annotation.reviewing.workflow import plan_run
from annotation.sentences import drafts
from corpus.base.compiled_queries import compiled_query
from corpus.models import Project, User

LEASE = timedelta(minutes=20)
RENEWED_EVERY = timedelta(minutes=1)  # each renewal is a write to the disk


@dataclass(frozen=True, slots=True)
class Task:
    state: SentenceState
    slot_id: int | None
    spot_check: bool = False


@dataclass(frozen=True, slots=True)
class Wait:
    """Why a reviewer has nothing to do just now."""

    drafts_coming: int
    held_by_others: int
    skipped: int
    free_at: datetime | None


def next_task(project: Project, user: User, second_round: bool = False) -> Task | None:
    """The next sentence of the person's run. Between runs comes a spot check, if one is due, and then a new lease."""
    slot = _renewed(project, user, second_round)
    while True:
        if slot and (states := _next_in(slot, user)):
            return Task(states[0], slot.pk)
        with transaction.atomic() if slot else nullcontext():  # one wait for the database, not two
            if slot:
                _close(slot, user)
                slot = _renewed(project, user, second_round)
            if slot is None and not second_round and (state := gold.spot_check(project, user)):
                return Task(state, None, spot_check=True)
            if not (slot := slot or _leased(project, user, second_round)):
                return None


def _close(slot: Slot, user: User) -> None:
    # Marked before the look, so that a sentence which reopens meanwhile unmarks it afterwards.
    own = Slot.objects.filter(pk=slot.pk, holder=user)
    own.update(done=True, expires_at=None)
    if _left(slot.run_id, slot.pk, slot.second_round).exists():
        own.update(done=False, holder=None)


def peek(project: Project, user: User, after: int) -> Task | None:
    """What would be next in the reviewer's run once that sentence is saved. It leases nothing."""
    slot = _held(project, user, False)
    return Task(states[0], slot.pk) if slot and (states := _next_in(slot, user, after)) else None


def slot_for(user: User, state: SentenceState) -> int | None:
    """The slot in which the person may review this sentence now, if they hold one."""
    slot = Slot.objects.filter(run=state.run_id, holder=user, done=False, second_round=False).first()
    return slot.pk if slot and _left(slot.run_id, slot.pk, False).filter(pk=state.pk).exists() else None


def wait(project: Project, user: User) -> Wait:
    held = _unfinished(project, False).filter(expires_at__gt=timezone.now())
    unreviewed = gate.sentences(project).filter(status=Status.OPEN).exclude(review_passes__user=user)
    return Wait(
        drafts_coming=unreviewed.filter(draft=None).count() if drafts.are_coming(project) else 0,
        held_by_others=unreviewed.filter(run__in=held.values("run")).count(),
        skipped=unreviewed.filter(skips__user=user).count(),
        free_at=held.aggregate(first=Min("expires_at"))["first"],
    )


def skip(user: User, sentence_id: int) -> None:
    if SentenceState.unfiltered.filter(pk=sentence_id).exists():
        Skip.objects.get_or_create(state_id=sentence_id, user=user)


def unskip(project: Project, user: User) -> None:
    Skip.objects.filter(state__project=project, user=user).delete()


def anyone_at_work() -> bool:
    return Slot.objects.filter(done=False, expires_at__gt=timezone.now()).exists()


def hand_back(project: Project, user: User) -> None:
    Slot.objects.filter(project=project, done=False, holder=user).update(holder=None, expires_at=None)


def _left(run: Any, slot: Any, second_round: bool) -> States:
    """What the slot still has to cover. Whoever held it before may have done a part."""
    if second_round:
        return SentenceState.unfiltered.filter(run=run, status=Status.CHECKING)
    covered = ReviewPass.objects.filter(state=OuterRef("pk"), slot=slot)
    return SentenceState.unfiltered.filter(~Exists(covered), run=run, status=Status.OPEN)


def _for(user: Any, left: States) -> States:
    """Nobody gives two of a sentence's answers."""
    passed, skipped = (model.objects.filter(state=OuterRef("pk"), user=user) for model in (ReviewPass, Skip))
    return left.filter(~Exists(passed), ~Exists(skipped))


def _first(rest: States, but: int) -> States:
    return (
        rest.filter(gate.CONSENTED)
        .exclude(pk=but)
        .select_related("sentence__document")
        .order_by("sentence__position")[:1]
    )


@compiled_query
def _to_review(run: int, slot: int, user: int, but: int) -> States:
    return _first(_for(user, _left(run, slot, False)), but)


@compiled_query
def _to_check(run: int, slot: int, user: int, but: int) -> States:
    return _first(_for(user, _left(run, slot, True)), but)


def _next_in(slot: Slot, user: User, but: int = 0) -> list[SentenceState]:
    return (_to_check if slot.second_round else _to_review)(slot.run_id, slot.pk, user.pk, but)


@compiled_query
def _slots_of(project: int, user: int) -> QuerySet[Slot]:
    return Slot.objects.filter(project=project, holder=user, done=False).order_by("pk")


def _held(project: Project, user: User, second_round: bool) -> Slot | None:
    return next((slot for slot in _slots_of(project.pk, user.pk) if slot.second_round == second_round), None)


def _unfinished(project: Project, second_round: bool) -> QuerySet[Slot]:
    return Slot.objects.filter(project=project, done=False, second_round=second_round)


def _renewed(project: Project, user: User, second_round: bool) -> Slot | None:
    """An expired lease is still the reviewer's until someone else takes it."""
    slot, until = _held(project, user, second_round), timezone.now() + LEASE
    if not slot or (slot.expires_at and until - slot.expires_at < RENEWED_EVERY):
        return slot
    return slot if Slot.objects.filter(pk=slot.pk, holder=user, done=False).update(expires_at=until) else None


def _free(project: Any, now: datetime, second_round: bool) -> QuerySet[Slot]:
    return _unfinished(project, second_round).filter(Q(expires_at=None) | Q(expires_at__lte=now))


@cache
def _offers(second_round: bool, drafts_coming: bool) -> list[Callable[..., list[Slot]]]:
    """Open overlap comes first, so that answers meet while both are fresh; then what is assigned to the person.
    Last comes what another assignee has skipped, or has answered in another slot."""
    left = _left(OuterRef("run"), OuterRef(OuterRef("pk")), second_round)
    undrafted = SentenceState.unfiltered.filter(run=OuterRef("run"), status=Status.OPEN, draft=None, draft_failure="")

    def first(kind: Callable[[Any], Q], project: int, user: int, now: datetime) -> QuerySet[Slot]:
        offered = _free(project, now, second_round).filter(kind(user), Exists(_for(user, left)))
        offered = offered.filter(gate.CONSENTED, run__document__batch__published=True)
        return (offered.exclude(Exists(undrafted)) if drafts_coming else offered).order_by("pk")[:1]

    kinds = (
        lambda _user: Q(extra=True),
        lambda user: Q(assignee=user),
        lambda _user: Q(assignee=None),
        lambda _user: Q(~Exists(_for(OuterRef(OuterRef("assignee")), left)), assignee__isnull=False),
    )
    return [compiled_query(partial(first, kind)) for kind in kinds]


def _leased(project: Project, user: User, second_round: bool) -> Slot | None:
    now, offers = timezone.now(), _offers(second_round, drafts.are_coming(project))

    def first() -> Slot | None:
        return next((slot for offer in offers for slot in offer(project.pk, user.pk, now)), None)

    if slot := first():
        free = _free(project, now, second_round)
        with transaction.atomic():
            while slot and not free.filter(pk=slot.pk).update(holder=user, expires_at=now + LEASE):
                slot = first()
            if slot:
                plan_run(project, slot.run_id, user)
    return slot
