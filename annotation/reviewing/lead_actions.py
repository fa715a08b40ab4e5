"""What a lead does to many sentences at once: overlap, reopening, assigning, removing a member."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, Max, QuerySet
from django.utils import timezone

from annotation.models import Annotation, Kind, Reopening, ReviewPass, Run, SentenceState, Slot, Status
from annotation.models.work import States
from annotation.reviewing import review_settings
from annotation.reviewing.review_settings import MOST_PEOPLE
from annotation.reviewing.run_planning import plan_run
from annotation.sentences import states
from corpus.models import Member, Project, User

DECIDED = (Status.FINAL, Status.DISPUTED, Status.CHECKING)  # what can be reopened


def add_overlap(project: Project, documents: Sequence[int], last_slot: int | None = None) -> int:
    """Asks one more person for each sentence that has no ruling and is not gold. Its final waits for them.

    `last_slot` is the newest slot when the lead's page was made. A run that has gained overlap since is left as it is.
    """
    count = 0
    for run in _runs(project, documents):
        with transaction.atomic():
            project.lock()
            if last_slot and run.slots.filter(extra=True, pk__gt=last_slot).exists():
                continue
            plan_run(project, run.pk, holder=None)
            rulings = Annotation.unfiltered.filter(
                sentence__state__run=run, kind=Kind.RULING, undone_at=None, pk__gt=F("sentence__state__set_aside_up_to")
            )
            eligible = run.states.filter(sentence__gold=None).exclude(status=Status.EXCLUDED)
            eligible = eligible.exclude(pk__in=rulings.values("sentence"))
            locked = states.lock_all(_states_of(run).filter(pk__in=eligible.values("pk"), wanted__lt=MOST_PEOPLE))
            for state in locked:
                state.wanted = max(state.wanted, state.passes) + 1
                hide_peers_again(state)
            if locked:
                Slot.objects.create(project=project, run=run, extra=True)
                states.derive_statuses(locked, project.scheme, "wanted", "hidden_again_at")
            _apply_drafts_switch(project, locked)
            count += len(locked)
    return count


def has_gained_overlap(documents: Sequence[int], last_slot: int) -> bool:
    return Slot.objects.filter(run__document__in=documents, extra=True, pk__gt=last_slot).exists()


def _apply_drafts_switch(project: Project, returned: Sequence[SentenceState]) -> None:
    if returned:
        sentences = SentenceState.unfiltered.filter(pk__in=[state.pk for state in returned])
        review_settings.apply_drafts_switch(review_settings.settings_of(project), sentences)


def hide_peers_again(state: SentenceState, now: datetime | None = None) -> None:
    if state.peers_revealed:
        state.peers_revealed = False
        state.hidden_again_at = now or timezone.now()


class Waived(NamedTuple):
    no_longer_waiting: int
    unreviewed: int  # they still wait for their first review


def waive(project: Project, documents: Sequence[int]) -> Waived:
    """Drops the further reviews and second rounds that sentences wait for. What was saved counts."""
    count = unreviewed = 0
    for run in _runs(project, documents):
        with transaction.atomic():
            waiting = _states_of(run).filter(status__in=[Status.OPEN, Status.CHECKING])
            locked = states.lock_all(waiting.exclude(wanted=1, second_round=False))
            for state in locked:
                state.wanted = 1
                state.second_round = False
            if locked:
                Slot.objects.filter(run=run).exclude(extra=False, second_round=False).delete()
                # With those slots gone, no sentence of the run may come to wait for one later.
                run.states.filter(status__in=[Status.FLAGGED, Status.EXCLUDED]).update(wanted=1)
                run.states.update(second_round=False)
                states.derive_statuses(locked, project.scheme, "wanted", "second_round")
            count += len(locked)
            unreviewed += sum(state.status == Status.OPEN for state in locked)
    return Waived(count - unreviewed, unreviewed)


def reopen(project: Project, user: User, documents: Sequence[int]) -> int:
    """Sends decided sentences back for review, other than gold ones. The old answers stay in the history."""
    count = 0
    for run in _runs(project, documents):
        with transaction.atomic():
            locked = states.lock_all(_states_of(run).filter(status__in=DECIDED, sentence__gold=None))
            count += len(reopen_locked(project, user, locked))
    return count


def reopen_locked(project: Project, user: User, locked: Sequence[SentenceState], reason: str = "") -> list[Reopening]:
    last_annotation_id = Annotation.unfiltered.aggregate(last=Max("pk", default=0))["last"]
    slots = Slot.objects.filter(run__in={state.run_id for state in locked}, second_round=False)
    people_by_run = Counter(slots.values_list("run", flat=True))
    now = timezone.now()
    for state in locked:
        state.set_aside_up_to = last_annotation_id
        state.wanted = people_by_run[state.run_id]
        hide_peers_again(state, now)
    ReviewPass.objects.filter(state__in=locked).delete()
    reopenings = Reopening.objects.bulk_create(
        Reopening(sentence_id=state.pk, author=user, reason=reason) for state in locked
    )
    states.derive_statuses(locked, project.scheme, "set_aside_up_to", "wanted", "hidden_again_at")
    _apply_drafts_switch(project, locked)
    return reopenings


def assign(project: Project, documents: Sequence[int], user: User | None) -> None:
    """Only the assignee gets the documents' first reviews. Their overlap stays open to all."""
    _assign(Slot.objects.filter(project=project, run__document__in=documents), user)


def assign_runs(runs: Collection[int], user: User | None) -> None:
    _assign(Slot.objects.filter(run__in=runs), user)


def _assign(slots: QuerySet[Slot], user: User | None) -> None:
    first_slots = slots.filter(extra=False, second_round=False)
    with transaction.atomic():
        first_slots.update(assignee=user)
        if user:
            first_slots.exclude(holder=user).update(holder=None, expires_at=None)


def remove_member(member: Member) -> None:
    """All that they did stays. What they held is freed, and an account with no project left cannot sign in."""
    user = member.user
    slots = Slot.objects.filter(project=member.project_id)
    with transaction.atomic():
        Member.objects.filter(pk=member.pk).update(removed=True)
        slots.filter(holder=user).update(holder=None, expires_at=None)
        slots.filter(assignee=user).update(assignee=None)
        if not (user.is_superuser or user.memberships.filter(removed=False).exists()):
            User.objects.filter(pk=user.pk).update(is_active=False)
            user.links.all().delete()


def _runs(project: Project, documents: Sequence[int]) -> list[Run]:
    return list(Run.objects.filter(document__project=project, document__in=documents).order_by("pk"))


def _states_of(run: Run) -> States:
    return SentenceState.unfiltered.filter(run=run)
