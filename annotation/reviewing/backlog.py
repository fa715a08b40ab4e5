"""The sentences that wait for a person's review or second round."""

from dataclasses import dataclass

from django.db.models import Count, OuterRef, Q, Subquery

from annotation import gate
from annotation.models import SentenceState, Status
from annotation.models.work import States
from annotation.reviewing.queue import unfinished_slots
from corpus.models import Project, User


@dataclass(frozen=True, slots=True)
class Backlog:
    """The sentences that a person could still answer."""

    to_review: int
    assigned: int  # those of them that nobody else is given
    to_check: int  # in the second round


def of_person(project: Project, user: User) -> Backlog:
    """Spot checks are not counted, since they come unannounced."""
    unfinished = unfinished_slots(project, second_round=False)
    assigned = Q(run__in=unfinished.filter(assignee=user).values("run"))
    for_anyone = Q(run__in=unfinished.filter(assignee=None).values("run"))
    is_open = Q(status=Status.OPEN)
    waiting = gate.sentences(project).filter(status__in=[Status.OPEN, Status.CHECKING])
    counts = waiting.exclude(review_passes__user=user).aggregate(
        to_review=Count("pk", filter=is_open & (assigned | for_anyone)),
        assigned=Count("pk", filter=is_open & assigned),
        to_check=Count("pk", filter=~is_open),
    )
    return Backlog(**counts)


def first_to_review(project: Project, user: User, runs: int) -> States:
    """Of the sentences that `of_person` counts as to review, those of some runs. It reads no others."""
    unreviewed = SentenceState.unfiltered.filter(status=Status.OPEN).exclude(review_passes__user=user)
    # PostgreSQL would turn an Exists into a join, which reads every finished sentence.
    slots = unfinished_slots(project, second_round=False).alias(
        sentence_left=Subquery(unreviewed.filter(run=OuterRef("run")).values("pk")[:1])
    )
    slots = slots.filter(Q(assignee=None) | Q(assignee=user), sentence_left__isnull=False)
    slots = slots.filter(gate.CONSENTED, run__document__batch__published=True)
    return unreviewed.filter(run__in=slots.values("run").distinct()[:runs])


def to_check(project: Project, user: User) -> States:
    return gate.sentences(project).filter(status=Status.CHECKING).exclude(review_passes__user=user)
