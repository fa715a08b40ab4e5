"""A project's review settings, how they apply to each run, and a lead's actions on whole documents."""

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

DEFAULT_OVERLAP = 10  # percent of runs
MOST_PEOPLE = 10  # who review one sentence


def settings_of(project: Project) -> ReviewSettings:
    settings, _created = ReviewSettings.objects.get_or_create(project=project)
    return settings


def change(project: Project, **values: int | None) -> None:
    """Stores these settings, and hides or shows the drafts of the open sentences to match."""
    with transaction.atomic():
        had_drafts = settings_of(project).drafts
        settings, _created = ReviewSettings.objects.update_or_create(project=project, defaults=values)
        waiting = SentenceState.unfiltered.filter(project=project, status=Status.OPEN)
        if not settings.drafts:
            waiting.filter(run__planned=True, blind=False, draft__isnull=False).update(draft_exposed=True)
            waiting.update(blind=True)
            return
        if not had_drafts:
            waiting.filter(run__planned=True, run__blind=False).update(blind=False)
        waiting.filter(run__planned=False).update(blind=always_blind(settings))


def always_blind(settings: ReviewSettings) -> bool:
    """Whether drafts are hidden even in the runs that nobody has taken yet."""
    return not settings.drafts or settings.overlap == settings.blind == 100


def able_members(settings: ReviewSettings) -> QuerySet[Member]:
    """The members who can sign in."""
    return Member.objects.filter(project=settings.project_id, removed=False, user__in=User.objects.filter(CAN_SIGN_IN))


def overlap_of(settings: ReviewSettings) -> tuple[int, int]:
    """The share of runs, and how many people get each. What a lead has set holds, since people may yet join."""
    if settings.overlap is not None:
        return settings.overlap, settings.overlap_people
    # A lead may never review, and a sentence must not wait for one.
    people = min(able_members(settings).filter(role__lt=Role.LEAD).count(), settings.overlap_people)
    share = DEFAULT_OVERLAP if people > 1 else 0
    return share, people


def plan_run(project: Project, run_id: int, holder: User | None) -> None:
    """Decides whether a run overlaps, is blind, and gets a second round.

    That waits until it is first leased, since labs import first and invite later. With no `holder`, a lead is adding
    overlap by hand: the run counts as overlapping, and the caller adds the people.
    """
    was_unplanned = Run.objects.filter(pk=run_id, planned=False).update(planned=True)
    if not was_unplanned:
        return
    settings = _count_run(project)
    # Each share is met by giving it to a run whenever the runs so far fall short of it.
    if holder is None:
        overlaps = True
        people = 1
    else:
        share, overlap_people = overlap_of(settings)
        overlaps = 100 * settings.overlapped < share * settings.planned
        people = overlap_people if overlaps else 1
    second_round = 100 * settings.checked < settings.second_round * settings.planned
    blind = False
    if overlaps:
        settings.overlapped += 1
        is_due = 100 * (settings.blinded + 1) <= settings.blind * settings.overlapped
        # A run whose drafts have been read is passed over, and the next one makes up for it.
        blind = is_due and gate.may_be_blind(project, run_id, holder)
    if blind:
        settings.blinded += 1
        Run.objects.filter(pk=run_id).update(blind=True)
    if second_round:
        settings.checked += 1
    settings.save(update_fields=["overlapped", "blinded", "checked"])
    if overlaps or second_round or not settings.drafts:
        _apply_plan(project, run_id, people, blind=blind or not settings.drafts, second_round=second_round)


def _count_run(project: Project) -> ReviewSettings:
    """Counts one more planned run. The UPDATE also locks the settings, so they are read after it."""
    settings_of(project)  # creates the row if it is missing
    ReviewSettings.objects.filter(project=project).update(planned=F("planned") + 1)
    return settings_of(project)


def _apply_plan(project: Project, run_id: int, people: int, blind: bool, second_round: bool) -> None:
    undecided = SentenceState.unfiltered.filter(run=run_id, status=Status.OPEN, peers_revealed=False)
    undecided.update(wanted=people, blind=blind, second_round=second_round)
    slots = [Slot(project=project, run_id=run_id, extra=True) for _person in range(people - 1)]
    if second_round:
        slots.append(Slot(project=project, run_id=run_id, second_round=True))
    Slot.objects.bulk_create(slots)


def add_overlap(project: Project, documents: Sequence[int]) -> int:
    """Asks one more person for each sentence that has no ruling and is not gold. Its final waits for them."""
    count = 0
    for run in _runs(project, documents):
        with transaction.atomic():
            project.lock()
            plan_run(project, run.pk, holder=None)
            rulings = Annotation.unfiltered.filter(
                sentence__state__run=run, kind=Kind.RULING, pk__gt=F("sentence__state__since")
            )
            eligible = run.states.filter(sentence__gold=None).exclude(status=Status.EXCLUDED)
            eligible = eligible.exclude(pk__in=rulings.values("sentence"))
            locked = states.lock_all(_states_of(run).filter(pk__in=eligible.values("pk"), wanted__lt=MOST_PEOPLE))
            for state in locked:
                state.wanted = max(state.wanted, state.passes) + 1
                _hide_peers_again(state)
            if locked:
                Slot.objects.create(project=project, run=run, extra=True)
                states.derive_statuses(locked, project.scheme, "wanted", "hidden_again_at")
            count += len(locked)
    return count


def _hide_peers_again(state: SentenceState) -> None:
    if state.peers_revealed:
        state.peers_revealed = False
        state.hidden_again_at = timezone.now()


def waive(project: Project, documents: Sequence[int]) -> int:
    """Drops the further reviews and second rounds that sentences wait for. What was saved counts."""
    count = 0
    for run in _runs(project, documents):
        with transaction.atomic():
            waiting = _states_of(run).filter(status__in=[Status.OPEN, Status.CHECKING])
            locked = states.lock_all(waiting.exclude(wanted=1, second_round=False))
            for state in locked:
                state.wanted = 1
                state.second_round = False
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
            decided = _states_of(run).filter(status__in=[Status.FINAL, Status.DISPUTED, Status.CHECKING])
            locked = states.lock_all(decided.filter(sentence__gold=None))
            last_annotation_id = Annotation.unfiltered.aggregate(last=Max("pk", default=0))["last"]
            people = Slot.objects.filter(run=run, second_round=False).count()
            for state in locked:
                state.since = last_annotation_id
                state.wanted = people
                _hide_peers_again(state)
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
