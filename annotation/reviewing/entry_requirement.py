"""What a lead does with the entry test: require it, see where each reviewer stands, and admit people without it."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from django.db import transaction
from django.db.models import Count
from django.utils import timezone

from annotation import answers
from annotation.models import EntryTest, ReviewSettings, SentenceState, Slot, Status
from annotation.reviewing import admission, entry_tests
from annotation.reviewing.admission import SHORTEST_TEST, Stage, Standing
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Member, Project, User
from corpus.text.characters import comparable
from corpus.text.records import Answer

MOST_SCORED = 500  # gold sentences, for the score of the drafts


@dataclass(frozen=True, slots=True)
class Candidate:
    member: Member
    standing: Standing
    tests: list[EntryTest]  # the finished ones, oldest first
    assigned_runs: int  # unfinished, and given to nobody else

    @property
    def pass_in_force(self) -> EntryTest | None:
        return next((test for test in reversed(self.tests) if test.passed and not test.revoked), None)

    @property
    def scores(self) -> list[int]:
        return [test.score for test in self.tests if test.score is not None]

    @property
    def last_result_id(self) -> int:
        return self.tests[-1].pk if self.tests else 0

    @property
    def needs_a_lead(self) -> bool:
        return self.standing.stage == Stage.OUT_OF_GOLD


def usable_gold(project: Project) -> list[SentenceState]:
    """What a newcomer could be asked. Gold sentences in the same words count as one."""
    finals = admission.gold_of(project).filter(status=Status.FINAL).select_related("sentence", "final", "draft")
    by_text: dict[str, SentenceState] = {}
    for state in finals.prefetch_related("final__labels", "draft__labels"):
        by_text.setdefault(comparable(state.sentence.spoken_text), state)
    return list(by_text.values())


def score_without_effort(project: Project, gold: list[SentenceState]) -> int | None:
    """In percent, what someone would score who saved each sentence as it opens."""
    scores = []
    for state in gold[:MOST_SCORED]:
        start = answers.answer_of(state.draft, project.scheme) if state.draft else Answer(state.sentence.spoken_text)
        scores.append(entry_tests.score_against_gold(project, state, start))
    return round(100 * fmean(scores)) if scores else None


def change(project: Project, **values: int) -> None:
    """A pass holds when the mark is raised, and a score that meets a lowered mark becomes one."""
    with transaction.atomic():
        project.lock()
        if values.get("entry_test") and len(usable_gold(project)) < SHORTEST_TEST:
            raise Refusal(
                _(
                    "The test needs at least {n} gold sentences. A senior makes a final gold on its page.",
                    n=SHORTEST_TEST,
                )
            )
        settings, _created = ReviewSettings.objects.update_or_create(project=project, defaults=values)
        EntryTest.objects.filter(project=project, revoked=False, score__gte=settings.pass_mark).update(passed=True)
        admission.free_held_runs(project)


def candidates(project: Project, only_held_back: bool = False) -> list[Candidate]:
    members = admission.held_back(project) if only_held_back else admission.reviewers_of(project)
    members = members.select_related("user").order_by("user__username")
    if not members:
        return []
    tests = defaultdict(list)
    finished = EntryTest.objects.filter(project=project).exclude(finished_at=None)
    for test in finished.select_related("admitted_by").order_by("pk"):
        tests[test.user_id].append(test)
    assigned = Slot.objects.filter(project=project, done=False, assignee__isnull=False)
    run_counts = dict(assigned.values_list("assignee").annotate(Count("pk")).order_by())
    return [
        Candidate(
            member,
            admission.standing_of(project, member.user),
            tests[member.user_id],
            run_counts.get(member.user_id, 0),
        )
        for member in members
    ]


def admit(project: Project, lead: User, user: User, last_shown: int) -> None:
    """Lets the person work without a pass, and drops an attempt that they have begun.

    Here and below, `last_shown` is the id of their newest result on the lead's page.
    """
    with transaction.atomic():
        project.lock()
        tests = entry_tests.tests_of(project, user)
        if tests.filter(passed=True, revoked=False).exists():
            return
        _require_no_newer_result(project, user, last_shown)
        tests.filter(finished_at=None).delete()
        EntryTest.objects.create(project=project, user=user, passed=True, admitted_by=lead, finished_at=timezone.now())


def require_again(project: Project, user: User, last_shown: int) -> None:
    """Takes back the person's pass."""
    with transaction.atomic():
        project.lock()
        _require_no_newer_result(project, user, last_shown)
        entry_tests.tests_of(project, user).exclude(finished_at=None).update(revoked=True)
        admission.free_held_runs(project)


def _require_no_newer_result(project: Project, user: User, last_shown: int) -> None:
    if entry_tests.tests_of(project, user).exclude(finished_at=None).filter(pk__gt=last_shown).exists():
        raise Conflict(_("{name} has a newer result, so nothing was changed.", name=user))
