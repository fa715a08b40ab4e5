"""A project's process: which runs overlap, are blind or get a second round, and a lead's changes to that."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, Max, QuerySet
from django.utils import timezone

from annotation import gate
from annotation.models import Annotation, Kind, Reopening, ReviewPass, ReviewSettings, Run, SentenceState, Slot, Status
from annotation.models.work import States
from annotation.sentences import states
from corpus.accounts.users import CAN_SIGN_IN
from corpus.models import Member, Project, Role, User

DEFAULT_OVERLAP = 10
MOST_PEOPLE = 10


def settings_of(project: Project) -> ReviewSettings:
    return ReviewSettings.objects.get_or_create(project=project)[0]


def change(project: Project, **settings: int | None) -> None:
    with transaction.atomic():
        had_drafts = settings_of(project).drafts
        process, _created = ReviewSettings.objects.update_or_create(project=project, defaults=settings)
        waiting = SentenceState.unfiltered.filter(project=project, status=Status.OPEN)
        if not process.drafts:
            waiting.filter(run__planned=True, blind=False, draft__isnull=False).update(draft_exposed=True)
        elif not had_drafts:
            waiting.filter(run__planned=True, run__blind=False).update(blind=False)
        (waiting.filter(run__planned=False) if process.drafts else waiting).update(blind=always_blind(process))


def always_blind(process: ReviewSettings) -> bool:
    """Then drafts are hidden even in the runs that nobody has taken yet."""
    return not process.drafts or process.overlap == process.blind == 100


def able_members(process: ReviewSettings) -> QuerySet[Member]:
    return Member.objects.filter(project=process.project_id, removed=False, user__in=User.objects.filter(CAN_SIGN_IN))


def overlap_of(process: ReviewSettings) -> tuple[int, int]:
    """The share of runs, and how many people get each. What a lead has set holds, since people may yet join."""
    if process.overlap is not None:
        return process.overlap, process.overlap_people
    # A lead may never review, and a sentence must not wait for one.
    people = min(able_members(process).filter(role__lt=Role.LEAD).count(), process.overlap_people)
    return (DEFAULT_OVERLAP if people > 1 else 0), people


def plan_run(project: Project, run_id: int, taker: User | None) -> None:
    """Decides a run's lot when it is first leased, since labs import first and invite later. With no `taker`, a lead
    is adding overlap by hand: it counts as overlapping, and the caller adds the people."""
    by_hand = taker is None
    if not Run.objects.filter(pk=run_id, planned=False).update(planned=True):
        return
    settings_of(project)
    ReviewSettings.objects.filter(project=project).update(planned=F("planned") + 1)
    process = settings_of(project)
    share, people = (0, 1) if by_hand else overlap_of(process)
    overlaps = by_hand or 100 * process.overlapped < share * process.planned
    checks = 100 * process.checked < process.second_round * process.planned
    process.overlapped += overlaps
    # A run whose drafts have been read is passed over, and the next one makes up for it.
    is_due = overlaps and 100 * (process.blinded + 1) <= process.blind * process.overlapped
    blind = is_due and gate.may_be_blind(project, run_id, taker)
    process.blinded += blind
    if blind:
        Run.objects.filter(pk=run_id).update(blind=True)
    process.checked += checks
    process.save(update_fields=["overlapped", "blinded", "checked"])
    if overlaps or checks or not process.drafts:
        fresh = SentenceState.unfiltered.filter(run=run_id, status=Status.OPEN, peers_revealed=False)
        fresh.update(wanted=people if overlaps else 1, blind=blind or not process.drafts, second_round=checks)
        extra = [Slot(project=project, run_id=run_id, extra=True) for _person in range(people - 1)] if overlaps else []
        Slot.objects.bulk_create([*extra, *[Slot(project=project, run_id=run_id, second_round=True)] * checks])


def add_overlap(project: Project, documents: Sequence[int]) -> int:
    """Asks one more person for each sentence that has no ruling and is not gold. Its final waits for them."""
    count = 0
    for run in _runs(project, documents):
        with transaction.atomic():
            project.lock()
            plan_run(project, run.pk, None)
            ruled = Annotation.unfiltered.filter(
                sentence__state__run=run, kind=Kind.RULING, pk__gt=F("sentence__state__since")
            )
            usable = (
                run.states.filter(sentence__gold=None)
                .exclude(status=Status.EXCLUDED)
                .exclude(pk__in=ruled.values("sentence"))
            )
            locked = states.lock_all(_states(run).filter(pk__in=usable.values("pk"), wanted__lt=MOST_PEOPLE))
            for state in locked:
                state.wanted = max(state.wanted, state.passes) + 1
                _hide_again(state)
            if locked:
                Slot.objects.create(project=project, run=run, extra=True)
                states.derive_statuses(locked, project.scheme, "wanted", "hidden_again_at")
            count += len(locked)
    return count


def _hide_again(state: SentenceState) -> None:
    if state.peers_revealed:
        state.peers_revealed, state.hidden_again_at = False, timezone.now()


def waive(project: Project, documents: Sequence[int]) -> int:
    """Drops the further reviews and second rounds that sentences wait for. What was saved counts."""
    count = 0
    for run in _runs(project, documents):
        with transaction.atomic():
            waiting = (
                _states(run).filter(status__in=[Status.OPEN, Status.CHECKING]).exclude(wanted=1, second_round=False)
            )
            locked = states.lock_all(waiting)
            for state in locked:
                state.wanted, state.second_round = 1, False
            if locked:
                Slot.objects.filter(run=run).exclude(extra=False, second_round=False).delete()
                states.derive_statuses(locked, project.scheme, "wanted", "second_round")
            count += len(locked)
    return count


def reopen(project: Project, user: User, documents: Sequence[int]) -> int:
    """Sends decided sentences back for review, other than gold ones. The old answers stay in the history."""
    count = 0
    for run in _runs(project, documents):
        with transaction.atomic():
            decided = _states(run).filter(status__in=[Status.FINAL, Status.DISPUTED, Status.CHECKING])
            locked = states.lock_all(decided.filter(sentence__gold=None))
            since = Annotation.unfiltered.aggregate(last=Max("pk", default=0))["last"]
            people = Slot.objects.filter(run=run, second_round=False).count()
            for state in locked:
                state.since, state.wanted = since, people
                _hide_again(state)
            ReviewPass.objects.filter(state__in=locked).delete()
            Reopening.objects.bulk_create(Reopening(sentence_id=state.pk, author=user) for state in locked)
            states.derive_statuses(locked, project.scheme, "since", "wanted", "hidden_again_at")
            count += len(locked)
    return count


def assign(project: Project, documents: Sequence[int], user: User | None) -> None:
    """Only the assignee gets the documents' first reviews. Their overlap stays open to all."""
    slots = Slot.objects.filter(project=project, run__document__in=documents, extra=False, second_round=False)
    with transaction.atomic():
        slots.update(assignee=user)
        if user:
            slots.exclude(holder=user).update(holder=None, expires_at=None)


def remove_member(member: Member) -> None:
    """All that they did stays. What they held is freed, and an account with no project left cannot sign in."""
    user, slots = member.user, Slot.objects.filter(project=member.project_id)
    with transaction.atomic():
        Member.objects.filter(pk=member.pk).update(removed=True)
        slots.filter(holder=user).update(holder=None, expires_at=None)
        slots.filter(assignee=user).update(assignee=None)
        if not (user.is_superuser or user.memberships.filter(removed=False).exists()):
            User.objects.filter(pk=user.pk).update(is_active=False)
            user.links.all().delete()


def _runs(project: Project, documents: Sequence[int]) -> list[Run]:
    return list(Run.objects.filter(document__project=project, document__in=documents).order_by("pk"))


def _states(run: Run) -> States:
    return SentenceState.unfiltered.filter(run=run)
