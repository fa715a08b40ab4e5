"""A large project's release is a job, so that no page or proxy has to wait for it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict

from django.db import transaction

from annotation import progress
from corpus.language import _
from corpus.models import Project, User
from corpus.refusal import Conflict
from evaluation.models import Release
from evaluation.releases import making
from evaluation.releases.contents import Options
from evaluation.releases.making import Order
from llm_jobs import jobs, runner
from llm_jobs.drafters import Setup
from llm_jobs.models import Job

AT_ONCE_UP_TO = 20_000  # sentences


class Halted(Exception):
    """The job was paused or cancelled, or has passed to another process."""


def request(project: Project, user: User, order: Order) -> Release | Job:
    if progress.size_of(project) <= AT_ONCE_UP_TO:
        return making.make_release(project, user, order)
    making.check(project, order)
    with transaction.atomic():
        project.lock()
        if project.jobs.filter(kind=Job.Kind.RELEASE, state=Job.State.RUNNING).exists():
            raise Conflict(_("Another release is being made. Wait for it, or cancel it."))
        job = jobs.create(project, Job.Kind.RELEASE, user, details=asdict(order))
    runner.dispatch(job.pk)
    return job


def remaining(job: Job) -> int:
    """It starts from nothing each time, and counts each sentence once as it is read and once as it is written."""
    return 2 * progress.size_of(job.project) - job.tried


def run(job: Job, setup: Setup | None, carry_on: Callable[[], bool]) -> None:
    own, steps, going = Job.objects.filter(pk=job.pk, worker=job.worker, state=Job.State.RUNNING), 0, True

    def advance(sentences: int) -> None:
        nonlocal steps
        steps += sentences
        if not going:
            raise Halted

    def report() -> bool:
        """On the lease's thread, since SQLite lets no connection write in the middle of a long read."""
        nonlocal going
        own.update(succeeded=steps)
        going = carry_on()
        return going

    def note(release: Release) -> None:
        if not own.update(details=job.details | {"release": release.pk}):
            raise Halted

    if "release" not in job.details:  # else it was killed at the very end
        order = Order(**job.details | {"options": Options(**job.details["options"])})
        with jobs.kept_alive(report), suppress(Halted):
            making.make_release(job.project, job.started_by, order, advance, note)
