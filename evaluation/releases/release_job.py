"""A large project's release is a job, so that no page or proxy has to wait for it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict

from django.db import transaction

from annotation.sentences import progress
from corpus.base.errors import Conflict
from corpus.base.i18n import _
from corpus.models import Project, User
from evaluation.models import Release
from evaluation.releases import folders, making
from evaluation.releases.contents import Options
from evaluation.releases.making import ReleaseRequest
from llm_jobs.drafters.config import DrafterConfig
from llm_jobs.engine import jobs, runner
from llm_jobs.models import Job

AT_ONCE_UP_TO = 20_000  # sentences


class Halted(Exception):
    """The job was paused or cancelled, or has passed to another process."""


def request(project: Project, user: User, order: ReleaseRequest) -> Release | Job:
    """A new job takes the place of one that is paused."""
    if progress.size_of(project) <= AT_ONCE_UP_TO:
        return making.make_release(project, user, order)
    making.check(project, order)
    with transaction.atomic():
        project.lock()
        earlier = list(project.jobs.filter(kind=Job.Kind.RELEASE, state__in=jobs.UNFINISHED))
        if any(job.running for job in earlier):
            raise Conflict(_("Another release is being made. Wait for it, or cancel it."))
        for paused in earlier:
            jobs.cancel(paused)
        job = jobs.create(project, Job.Kind.RELEASE, user, details={"order": asdict(order)})
    runner.dispatch(job.pk)
    return job


def remaining(job: Job) -> int:
    """It starts from nothing each time, and counts each sentence once as it is read and once as it is written."""
    return 2 * progress.size_of(job.project) - job.tried


def run(job: Job, config: DrafterConfig | None, carry_on: Callable[[], bool]) -> None:
    if "release" in job.details:  # it was killed at the very end
        return
    _clear_up(job)
    asked, observer = job.details["order"], _Progress(job, carry_on)
    with jobs.kept_alive(observer.report), suppress(Halted):
        making.make_release(
            job.project, job.started_by, ReleaseRequest(**asked | {"options": Options(**asked["options"])}), observer
        )


def _clear_up(job: Job) -> None:
    """What a process that was killed had written."""
    for hidden in job.project.releases.filter(pk=job.details.get("hidden")):
        folders.discard(hidden)


class _Progress(making.Observer):
    def __init__(self, job: Job, carry_on: Callable[[], bool]) -> None:
        self.job, self.carry_on, self.steps, self.going = job, carry_on, 0, True
        self.own = Job.objects.filter(pk=job.pk, worker=job.worker, state=Job.State.RUNNING)

    def report(self) -> bool:
        """On the lease's thread, since SQLite lets no connection write in the middle of a long read."""
        self.own.update(succeeded=self.steps)
        self.going = self.carry_on()
        return self.going

    def begin(self, hidden: Release) -> None:
        self._note(hidden=hidden.pk)

    def advance(self, sentences: int) -> None:
        self.steps += sentences
        if not self.going:
            raise Halted

    def end(self, result: Release) -> None:
        self._note(release=result.pk)

    def _note(self, **details: int) -> None:
        if not self.own.update(details=self.job.details | details):
            raise Halted
