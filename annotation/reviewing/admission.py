"""Who may do real work, where a lead requires a passing score on gold. `entry_tests` runs the test itself."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, QuerySet

from annotation import gate
from annotation.models import EntryTest, Gold, ReviewSettings, Slot, Status
from annotation.models.work import States
from corpus.base.compiled_queries import compiled_query
from corpus.base.errors import Conflict
from corpus.base.i18n import _
from corpus.models import Member, Project, Role, User
from corpus.text.characters import comparable

SHORTEST_TEST = 3  # sentences
LONGEST_TEST = 100
RESERVED_ATTEMPTS = 2  # practice leaves enough gold for so many


class Stage(StrEnum):
    ADMITTED = "admitted"  # also where no test is required of the person
    DUE = "due"
    TESTING = "testing"
    OUT_OF_GOLD = "out_of_gold"  # too little is left that they have not tried, so they wait for a lead


@dataclass(frozen=True, slots=True)
class Standing:
    stage: Stage
    pass_mark: int = 0
    test_size: int = 0  # as the lead has set it
    unseen_gold: tuple[int, ...] = ()  # sentence ids
    open_test: EntryTest | None = None

    @property
    def may_work(self) -> bool:
        return self.stage == Stage.ADMITTED

    @property
    def next_test_size(self) -> int:
        return min(self.test_size, len(self.unseen_gold))

    @property
    def may_use_up_gold(self) -> bool:
        """Practice and spot checks show a gold answer, so that sentence can no longer be in the person's test."""
        if self.stage == Stage.ADMITTED:
            return True
        return self.stage == Stage.DUE and len(self.unseen_gold) > RESERVED_ATTEMPTS * self.test_size


def reviewers_of(project: Any) -> QuerySet[Member]:
    """Those of whom a test can be required. Seniors and leads can read the gold answers."""
    return Member.objects.filter(
        project=project, role=Role.REVIEWER, removed=False, user__is_active=True, user__is_superuser=False
    )


def held_back(project: Any) -> QuerySet[Member]:
    """The reviewers who may not work just now."""
    required = ReviewSettings.objects.filter(project=project, entry_test=True)
    passes = EntryTest.objects.filter(project=project, user=OuterRef("user"), passed=True, revoked=False)
    return reviewers_of(project).filter(Exists(required), ~Exists(passes))


@compiled_query
def _held_back_member(project: int, user: int) -> QuerySet[Member, int]:
    return held_back(project).filter(user=user).values_list("pk", flat=True)


def may_work(project: Project, user: User) -> bool:
    return not _held_back_member(project.pk, user.pk)


def require(project: Project, user: User) -> None:
    """Everything that stores a reviewer's work on a real sentence calls this."""
    if not may_work(project, user):
        raise Conflict(
            _("This project requires you to pass its entry test first, so nothing was saved. Open Review to take it.")
        )


def standing_of(project: Project, user: User) -> Standing:
    if may_work(project, user):
        return Standing(Stage.ADMITTED)
    pass_mark, test_size = ReviewSettings.objects.values_list("pass_mark", "test_size").get(project=project)
    unseen = _unseen_gold(project, user)
    open_test = EntryTest.objects.filter(project=project, user=user, finished_at=None).first()
    answered_count = open_test.answers.count() if open_test else 0
    if answered_count + len(unseen) < SHORTEST_TEST:
        stage = Stage.OUT_OF_GOLD
    else:
        stage = Stage.TESTING if open_test else Stage.DUE
    return Standing(stage, pass_mark, test_size, unseen, open_test)


def gold_of(project: Project) -> States:
    """It starts from the few gold sentences, not from the project's many."""
    chosen = Gold.objects.filter(sentence__state__project=project)
    return gate.sentences(project).filter(pk__in=chosen.values("pk")).order_by("pk")


def _unseen_gold(project: Project, user: User) -> tuple[int, ...]:
    """The gold whose answer is hidden from the person. Gold sentences in the same words count as one."""
    is_untried = ExpressionWrapper(gate.untried_gold(user), BooleanField())
    seen_texts = set()
    id_by_text: dict[str, int] = {}
    for pk, spoken, status, untried in gold_of(project).values_list(
        "pk", "sentence__spoken_text", "status", is_untried
    ):
        if not untried:
            seen_texts.add(comparable(spoken))
        elif status == Status.FINAL:
            id_by_text.setdefault(comparable(spoken), pk)
    return tuple(pk for text, pk in id_by_text.items() if text not in seen_texts)


def free_held_runs(project: Project) -> None:
    """Lets colleagues go on at once with the runs that are held by people who may not work."""
    held = Slot.objects.filter(project=project, done=False, holder__in=held_back(project).values("user"))
    held.update(holder=None, expires_at=None)
