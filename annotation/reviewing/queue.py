"""Who reviews what next. A reviewer leases a slot of a run, and one conditional UPDATE decides who gets it."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto
from functools import cache
from itertools import islice
from typing import Any

from django.db import transaction
from django.db.models import Exists, Min, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from annotation import gate
from annotation.models import DraftingNotice, ReviewPass, Run, SentenceState, Skip, Slot, Status
from annotation.models.work import States
from annotation.reviewing import admission, gold
from annotation.reviewing.run_planning import next_is_blind, plan_run
from annotation.sentences import drafts
from corpus.base.compiled_queries import compiled_query
from corpus.models import Project, User

LEASE = timedelta(minutes=20)
RENEWED_EVERY = timedelta(minutes=1)  # each renewal is a write to the disk
# The sentences that a reviewer would be shown a draft of, and that no drafter has tried.
UNDRAFTED = Q(status=Status.OPEN, draft=None, draft_failure="", blind=False)


class _Runs(Enum):
    """Which runs may be offered."""

    ANY = auto()
    DRAFTED = auto()
    UNTOUCHED = auto()  # never leased, and with no draft at all


@dataclass(frozen=True, slots=True)
class ReviewTask:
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


def next_task(project: Project, user: User, second_round: bool = False) -> ReviewTask | None:
    """The next sentence of the person's run. Between runs comes a spot check, if one is due, and then a new lease."""
    if project.archived:
        return None
    if not admission.may_work(project, user):
        hand_back(project, user)
        return None
    slot = _renew_lease(project, user, second_round)
    while True:
        if slot and (task := _next_in(slot, user)):
            return None if _awaits_draft(task.state) else task
        # Closing one slot and leasing the next share a transaction, so they wait for the database only once.
        with transaction.atomic() if slot else nullcontext():
            if slot:
                _close(slot, user)
                slot = _renew_lease(project, user, second_round)
            if slot is None:
                if not second_round and (state := gold.spot_check(project, user)):
                    return ReviewTask(state, None, spot_check=True)
                slot = _lease(project, user, second_round)
            if slot is None:
                return None


def _close(slot: Slot, user: User) -> None:
    """Ends the lease. The slot goes back in the queue if it has sentences left for someone else."""
    # It is set to done before the look at what is left, so a sentence that reopens meanwhile resets it afterwards.
    still_held = Slot.objects.filter(pk=slot.pk, holder=user)
    still_held.update(done=True, expires_at=None)
    if _remaining(slot.run_id, slot.pk, slot.second_round).exists():
        still_held.update(done=False, holder=None)


def peek(project: Project, user: User, after: int) -> ReviewTask | None:
    """What would be next in the reviewer's run once that sentence is saved. It leases nothing."""
    slot = _held_slot(project, user, second_round=False)
    task = _next_in(slot, user, other_than=after) if slot else None
    return task if task and not _awaits_draft(task.state) else None


def _awaits_draft(state: Any) -> bool:
    """`state` is a row of `_first_remaining`."""
    is_undrafted = state.status == Status.OPEN and not (state.draft_id or state.draft_failure or state.blind)
    return is_undrafted and drafts.is_in_force(state.ahead_until)


def slot_for(user: User, state: SentenceState) -> int | None:
    """The slot in which the person may review this sentence now, if they hold one."""
    slot = Slot.objects.filter(run=state.run_id, holder=user, done=False, second_round=False).first()
    if slot and _remaining(slot.run_id, slot.pk, second_round=False).filter(pk=state.pk).exists():
        return slot.pk
    return None


def wait(project: Project, user: User) -> Wait:
    held = unfinished_slots(project, second_round=False).filter(expires_at__gt=timezone.now())
    unreviewed = _unreviewed_by(project, user)
    return Wait(
        drafts_coming=drafts_awaited(project, user),
        held_by_others=unreviewed.filter(run__in=held.values("run")).count(),
        skipped=unreviewed.filter(skips__user=user).count(),
        free_at=held.aggregate(first=Min("expires_at"))["first"],
    )


def drafts_awaited(project: Project, user: User) -> int:
    """How many sentences are being drafted that the person, who has no task just now, is waiting for."""
    coming = drafts.coming(project)
    if coming.from_job:
        return _unreviewed_by(project, user).filter(draft=None).count()
    if not coming.ahead:
        return 0
    slot = _held_slot(project, user, second_round=False) or next(offers(project, user.pk, 1), None)
    if slot is None:
        return 0
    # If the last of them has just come in, the page must still ask again.
    return max(SentenceState.unfiltered.filter(UNDRAFTED, run=slot.run_id).count(), 1)


def _unreviewed_by(project: Project, user: User) -> States:
    return gate.sentences(project).filter(status=Status.OPEN).exclude(review_passes__user=user)


def offers(project: Project, user_id: int, count: int) -> Iterator[Slot]:
    """The next slots that the person would be given, in order, if all had their drafts and nobody else took any."""
    now = timezone.now()
    queries = _offer_queries(False, _Runs.ANY, count)
    slots = (slot for query in queries for slot in query(project.pk, user_id, now))
    return islice(_first_of_each_run(slots), count)


def _first_of_each_run(slots: Iterator[Slot]) -> Iterator[Slot]:
    seen_runs = set()
    for slot in slots:
        if slot.run_id not in seen_runs:
            seen_runs.add(slot.run_id)
            yield slot


def skip(user: User, sentence_id: int) -> None:
    if SentenceState.unfiltered.filter(pk=sentence_id).exists():
        Skip.objects.get_or_create(state_id=sentence_id, user=user)


def unskip(project: Project, user: User) -> None:
    Skip.objects.filter(state__project=project, user=user).delete()


def anyone_at_work() -> bool:
    return Slot.objects.filter(done=False, expires_at__gt=timezone.now()).exists()


def people_at_work(project: Project) -> list[str]:
    leased = Slot.objects.filter(project=project, done=False, expires_at__gt=timezone.now())
    return sorted(set(leased.values_list("holder__username", flat=True)))


def hand_back(project: Project, user: User) -> None:
    Slot.objects.filter(project=project, done=False, holder=user).update(holder=None, expires_at=None)


def end_leases(project: Project) -> None:
    Slot.objects.filter(project=project, done=False).exclude(holder=None).update(holder=None, expires_at=None)


# The arguments typed as Any below are ids, or expressions that stand for ids in a subquery.


def _remaining(run: Any, slot: Any, second_round: bool) -> States:
    """What the slot still has to cover. Whoever held it before may have done a part."""
    if second_round:
        return SentenceState.unfiltered.filter(run=run, status=Status.CHECKING)
    covered = ReviewPass.objects.filter(state=OuterRef("pk"), slot=slot)
    return SentenceState.unfiltered.filter(~Exists(covered), run=run, status=Status.OPEN)


def _available_to(user: Any, states: States) -> States:
    """Nobody gives two of a sentence's answers, or is offered one that they have skipped."""
    passed = ReviewPass.objects.filter(state=OuterRef("pk"), user=user)
    skipped = Skip.objects.filter(state=OuterRef("pk"), user=user)
    return states.filter(~Exists(passed), ~Exists(skipped))


def _first_remaining(run: int, slot: int, user: int, other_than: int, second_round: bool) -> States:
    available = _available_to(user, _remaining(run, slot, second_round)).filter(gate.CONSENTED).exclude(pk=other_than)
    notice = DraftingNotice.objects.filter(project=OuterRef("project"))
    available = available.annotate(ahead_until=Subquery(notice.values("ahead_until")))  # so it costs a save no query
    return available.select_related("sentence__document").order_by("sentence__position")[:1]


@compiled_query
def _next_to_review(run: int, slot: int, user: int, other_than: int) -> States:
    return _first_remaining(run, slot, user, other_than, second_round=False)


@compiled_query
def _next_for_second_round(run: int, slot: int, user: int, other_than: int) -> States:
    return _first_remaining(run, slot, user, other_than, second_round=True)


def _next_in(slot: Slot, user: User, other_than: int = 0) -> ReviewTask | None:
    query = _next_for_second_round if slot.second_round else _next_to_review
    states = query(slot.run_id, slot.pk, user.pk, other_than)
    return ReviewTask(states[0], slot.pk) if states else None


@compiled_query
def _held_slots(project: int, user: int) -> QuerySet[Slot]:
    return Slot.objects.filter(project=project, holder=user, done=False).order_by("pk")


def _held_slot(project: Project, user: User, second_round: bool) -> Slot | None:
    return next((slot for slot in _held_slots(project.pk, user.pk) if slot.second_round == second_round), None)


def unfinished_slots(project: Any, second_round: bool) -> QuerySet[Slot]:
    return Slot.objects.filter(project=project, done=False, second_round=second_round)


def _renew_lease(project: Project, user: User, second_round: bool) -> Slot | None:
    """The slot that the person holds, if any. An expired lease is still theirs until someone else takes it."""
    slot = _held_slot(project, user, second_round)
    until = timezone.now() + LEASE
    if not slot or (slot.expires_at and until - slot.expires_at < RENEWED_EVERY):
        return slot
    renewed_count = Slot.objects.filter(pk=slot.pk, holder=user, done=False).update(expires_at=until)
    return slot if renewed_count else None


def _free_slots(project: Any, now: datetime, second_round: bool) -> QuerySet[Slot]:
    return unfinished_slots(project, second_round).filter(Q(expires_at=None) | Q(expires_at__lte=now))


@cache
def _offer_queries(second_round: bool, runs: _Runs, count: int = 1) -> list[Callable[..., list[Slot]]]:
    """Queries for free slots, in the order of preference. Each takes a project's id, a user's id and the time."""
    remaining = _remaining(OuterRef("run"), OuterRef(OuterRef("pk")), second_round)
    in_run = SentenceState.unfiltered.filter(run=OuterRef("run"))

    def first_free(condition: Q, project: int, user: int, now: datetime) -> QuerySet[Slot]:
        slots = _free_slots(project, now, second_round).filter(condition, Exists(_available_to(user, remaining)))
        slots = slots.filter(gate.CONSENTED, run__document__batch__published=True)
        if runs is _Runs.DRAFTED:
            slots = slots.exclude(Exists(in_run.filter(UNDRAFTED)))
        elif runs is _Runs.UNTOUCHED:
            slots = slots.filter(~Exists(in_run.exclude(draft=None)), run__planned=False)
        return slots.order_by("pk")[:count]

    def overlap(project: int, user: int, now: datetime) -> QuerySet[Slot]:
        """First, so that two answers meet while both are fresh."""
        return first_free(Q(extra=True), project, user, now)

    def assigned(project: int, user: int, now: datetime) -> QuerySet[Slot]:
        return first_free(Q(assignee=user), project, user, now)

    def unassigned(project: int, user: int, now: datetime) -> QuerySet[Slot]:
        return first_free(Q(assignee=None), project, user, now)

    def left_by_assignee(project: int, user: int, now: datetime) -> QuerySet[Slot]:
        """Its assignee has skipped the rest, or has answered it in another slot."""
        for_assignee = _available_to(OuterRef(OuterRef("assignee")), remaining)
        return first_free(Q(~Exists(for_assignee), assignee__isnull=False), project, user, now)

    return [compiled_query(query) for query in (overlap, assigned, unassigned, left_by_assignee)]


def _lease(project: Project, user: User, second_round: bool) -> Slot | None:
    now = timezone.now()
    coming = drafts.coming(project)

    def first_among(runs: _Runs) -> Slot | None:
        queries = _offer_queries(second_round, runs)
        return next((slot for query in queries for slot in query(project.pk, user.pk, now)), None)

    def best_offer() -> Slot | None:
        if second_round or not (coming.from_job or coming.ahead):
            return first_among(_Runs.ANY)
        drafted = first_among(_Runs.DRAFTED)
        if coming.ahead and next_is_blind(project):
            return _for_blind_review(drafted, first_among(_Runs.UNTOUCHED))
        return drafted

    slot = best_offer()
    if slot is None:
        return None
    free = _free_slots(project, now, second_round)
    with transaction.atomic():
        while slot:
            leased_count = free.filter(pk=slot.pk).update(holder=user, expires_at=now + LEASE)
            if leased_count:
                plan_run(project, slot.run_id, user)
                return slot
            slot = best_offer()  # someone else was quicker
    return None


def _for_blind_review(drafted: Slot | None, untouched: Slot | None) -> Slot | None:
    """Drafts would be wasted on a run that is about to become blind, so one that has none goes first in its place."""
    if drafted is None or untouched is None:
        return drafted or untouched
    is_planned = Run.objects.filter(pk=drafted.run_id, planned=True).exists()
    return drafted if is_planned or drafted.assignee_id != untouched.assignee_id else untouched
