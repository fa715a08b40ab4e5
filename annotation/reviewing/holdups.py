"""Sentences that the queue will give to nobody until a lead steps in. They are counted and listed by the same queries.

The arguments typed as Any are ids, or the placeholders of a compiled query.
"""

from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation import gate
from annotation.models import ReviewPass, Skip, Slot, Status
from annotation.models.work import States
from annotation.reviewing import admission
from corpus.accounts.access import users_with_role
from corpus.accounts.users import CAN_SIGN_IN
from corpus.models import Member, Role, User


def _workers(project: Any) -> QuerySet[User]:
    """Those who can be expected to review. A lead or an admin is among them only once they have."""
    below_lead = Member.objects.filter(project=project, role__lt=Role.LEAD, removed=False).values("user")
    is_in_project = Exists(gate.counted(project).filter(pk=OuterRef("state")))
    has_reviewed = Exists(ReviewPass.objects.filter(is_in_project, user=OuterRef("pk")))
    people = users_with_role(project, Role.REVIEWER).filter(CAN_SIGN_IN, Q(pk__in=below_lead) | has_reviewed)
    return people.exclude(pk__in=admission.held_back(project).values("user"))


def _open_to_nobody(states: States, project: Any) -> States:
    state_and_user = {"state": OuterRef(OuterRef("pk")), "user": OuterRef("pk")}
    has_passed = Exists(ReviewPass.objects.filter(**state_and_user))
    has_skipped = Exists(Skip.objects.filter(**state_and_user))
    return states.filter(~Exists(User.objects.filter(~has_passed, ~has_skipped, pk__in=_workers(project))))


def stranded(states: States, project: Any) -> States:
    """They await another review or the second round, and everyone who could give it has had their turn."""
    # Few runs are begun and unfinished, so starting from their passes spares reading a large project.
    begun = Slot.objects.filter(project=project, done=False, run__planned=True).values("run")
    passed = ReviewPass.objects.filter(state__run__in=begun, state__status__in=[Status.OPEN, Status.CHECKING])
    waiting = states.filter(pk__in=passed.values("state"))
    return _open_to_nobody(waiting, project)


def skipped_by_all(states: States, project: Any) -> States:
    skipped = states.filter(status=Status.OPEN, passes=0, pk__in=Skip.objects.values("state"))
    return _open_to_nobody(skipped, project)


def assigned_to(states: States, project: Any, user: Any) -> States:
    """Their first review is kept for this person, who has neither given nor skipped it."""
    slots = Slot.objects.filter(project=project, done=False, assignee=user)
    passes = ReviewPass.objects.filter(Q(user=user) | Q(slot__in=slots.values("pk")), state=OuterRef("pk"))
    skips = Skip.objects.filter(user=user, state=OuterRef("pk"))
    return states.filter(~Exists(passes), ~Exists(skips), status=Status.OPEN, run__in=slots.values("run"))
