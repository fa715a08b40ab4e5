"""The counts of what waits for a person. Every page's sidebar has them, so they are one short query."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext_lazy

from annotation import gate
from annotation.models import Notice, Status
from annotation.reviewing import adjudication, admission, backlog, discussion
from annotation.sentences import progress
from corpus.base.compiled_queries import compiled_query
from corpus.base.subqueries import MOST_SHOWN, RowCount, short_count
from corpus.models import Project, Role, User
from llm_jobs.models import Job, Recording

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True, slots=True)
class Count:
    title: "StrOrPromise"
    role: Role
    rows: Callable[[Any, Any], QuerySet[Any]]  # given the project and the person
    is_news: bool = False

    def subquery(self, project: Any, user: Any) -> RowCount:
        return short_count(self.rows(project, user).values("pk"))


def recordings_to_import(project: Any) -> QuerySet[Recording]:
    return Recording.objects.filter(project=project, document=None).exclude(job__state=Job.State.CANCELLED)


def _failed_drafts(project: Any, user: Any) -> QuerySet[Any]:
    _name, has_failed = progress.STAGES["failed"]
    return gate.counted(project).filter(has_failed).order_by("pk")  # this order makes SQLite read the index of failures


def _if_admitted(states: QuerySet[Any], project: Any, user: Any) -> QuerySet[Any]:
    return states.filter(~Exists(admission.held_back(project).filter(user=user)))


def _reviews(project: Any, user: Any) -> QuerySet[Any]:
    return _if_admitted(backlog.first_to_review(project, user, runs=MOST_SHOWN + 1), project, user)


def _second_rounds(project: Any, user: Any) -> QuerySet[Any]:
    return _if_admitted(backlog.to_check(project, user), project, user)


def _unread_discussions(project: Any, user: Any) -> QuerySet[Notice]:
    """The first notice of each. Unlike DISTINCT, this lets the count stop early."""
    earlier = Notice.objects.filter(user=user, flag=OuterRef("flag"), pk__lt=OuterRef("pk"))
    return discussion.unread(project, user).filter(~Exists(earlier))


def _disputes(project: Any, user: Any) -> QuerySet[Any]:
    return adjudication.disputes(project, user).order_by()


def _flagged(project: Any, user: Any) -> QuerySet[Any]:
    return gate.sentences(project).filter(status=Status.FLAGGED)


COUNTS = {
    "recordings": Count(gettext_lazy("not imported yet"), Role.LEAD, lambda project, _: recordings_to_import(project)),
    "failed_drafts": Count(gettext_lazy("draft failed"), Role.LEAD, _failed_drafts),
    "reviews": Count(gettext_lazy("to review"), Role.REVIEWER, _reviews),
    "second_rounds": Count(gettext_lazy("awaits the second round"), Role.REVIEWER, _second_rounds),
    "disputes": Count(gettext_lazy("reviews differ"), Role.SENIOR, _disputes),
    "unread": Count(gettext_lazy("unread"), Role.REVIEWER, _unread_discussions, is_news=True),
    "flags": Count(gettext_lazy("in discussion"), Role.SENIOR, _flagged),
}


@cache
def _query_for(role: Role) -> Callable[..., list[Any]]:
    def counts(project: Any, user: Any) -> QuerySet[Project, Any]:
        subqueries = {f"n_{key}": count.subquery(project, user) for key, count in COUNTS.items() if role >= count.role}
        return Project.objects.filter(pk=project).values(**subqueries)

    return compiled_query(counts)


def counts_for(project: Project, user: User, role: Role) -> dict[str, int]:
    """By key of COUNTS. None is over MOST_SHOWN + 1. Nothing waits in an archived project."""
    if project.archived:
        return {}
    (row,) = _query_for(role)(project.pk, user.pk)
    return {name.removeprefix("n_"): number for name, number in row.items()}
