"""What the steps and the list of stuck work both ask of a project, read in three small queries."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q, QuerySet, Subquery
from django.urls import reverse

from annotation import gate
from annotation.models import ReviewSettings, Skip, Slot, Upload
from annotation.reviewing import admission
from annotation.sentences.progress import Progress
from corpus.accounts.users import CAN_SIGN_IN
from corpus.base.compiled_queries import compiled_query
from corpus.models import Member, Project, Role, User
from evaluation.dashboards import waiting
from evaluation.models import Release
from llm_jobs.engine.jobs import UNFINISHED
from llm_jobs.models import Call, Job


class Person(NamedTuple):
    """A member or an admin, or someone who was one and still has runs assigned."""

    id: int
    name: str
    is_admin: bool
    member_role: int | None
    can_sign_in: bool
    is_held_back: bool  # by the entry test
    has_runs_assigned: bool

    @property
    def role(self) -> int:
        """0 if they cannot come in."""
        if not self.can_sign_in:
            return 0
        return Role.ADMIN if self.is_admin else self.member_role or 0


class Facts(NamedTuple):
    has_release: bool
    own_upload_id: int | None  # of the reader's newest upload that is not imported yet
    has_waiting_upload: bool
    has_waiting_recording: bool
    has_skips: bool
    has_calls: bool
    has_drafts_off: bool


@dataclass(frozen=True, slots=True)
class Situation:
    project: Project
    reader: User
    role: Role  # the reader's
    progress: Progress
    facts: Facts
    people: list[Person]
    jobs: list[Job]  # unfinished, the newest first

    def url(self, name: str, *arguments: Any, **query: Any) -> str:
        return reverse(name, args=[self.project.name, *arguments], query=query)

    def names_with(self, *roles: Role) -> list[str]:
        return [person.name for person in self.people if person.role in roles]

    def job_of(self, *kinds: str) -> Job | None:
        return next((job for job in self.jobs if job.kind in kinds), None)

    def is_running(self, *kinds: str) -> bool:
        return any(job.kind in kinds and job.running and not job.orphaned for job in self.jobs)


@compiled_query
def _facts(project: Any, reader: int) -> QuerySet[Project, Any]:
    uploads = Upload.objects.filter(project=project, arriving=False, report__isnull=True)
    return Project.objects.filter(pk=project).values_list(
        Exists(Release.objects.filter(project=project, published=True)),
        Subquery(uploads.filter(user=reader).order_by("-pk").values("pk")[:1]),
        Exists(uploads),
        Exists(waiting.recordings_to_import(project)),
        Exists(Skip.objects.filter(Exists(gate.counted(project).filter(pk=OuterRef("state"))))),
        Exists(Call.objects.filter(project=project)),
        Exists(ReviewSettings.objects.filter(project=project, drafts=False)),
    )


@compiled_query
def _people(project: Any) -> QuerySet[User, Any]:
    members = Member.objects.filter(project=project, removed=False)
    has_runs_assigned = Exists(Slot.objects.filter(project=project, done=False, assignee=OuterRef("pk")))
    people = User.objects.filter(Q(is_superuser=True) | Q(pk__in=members.values("user")) | has_runs_assigned)
    return people.order_by("username").values_list(
        "pk",
        "username",
        "is_superuser",
        Subquery(members.filter(user=OuterRef("pk")).values("role")[:1]),
        ExpressionWrapper(CAN_SIGN_IN, BooleanField()),
        ExpressionWrapper(Q(pk__in=admission.held_back(project).values("user")), BooleanField()),
        has_runs_assigned,
    )


@compiled_query
def _unfinished_jobs(project: int) -> QuerySet[Job]:
    return Job.objects.filter(project=project, state__in=UNFINISHED).order_by("-pk")


def of_project(project: Project, reader: User, role: Role, progress: Progress) -> Situation:
    (facts,) = _facts(project.pk, reader.pk)
    people = [Person(*row) for row in _people(project.pk)]
    jobs = _unfinished_jobs(project.pk)
    for job in jobs:
        job.project = project
    return Situation(project, reader, role, progress, Facts(*facts), people, jobs)
