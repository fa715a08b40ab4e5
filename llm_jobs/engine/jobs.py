"""A job's life: planned, started, leased by one process at a time, paused, resumed and ended."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from importlib import import_module
from types import ModuleType
from typing import Any

from django.conf import settings
from django.db import IntegrityError, OperationalError, connection, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone, translation

from annotation.reviewing.workflow import settings_of
from annotation.sentences import drafts
from corpus.base import disk
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project, Role, User
from corpus.text.context import MODES
from llm_jobs.drafters import registry
from llm_jobs.llm import budgets, prompt_versions
from llm_jobs.models import Job

LEASE = timedelta(seconds=12)
RENEWAL_SECONDS = 1.0
MAX_CONCURRENCY = 256
# These change sentences, so a project has one of them at a time.
EXCLUSIVE = (Job.Kind.DRAFT, Job.Kind.SEGMENT)
UNFINISHED = (Job.State.RUNNING, Job.State.PAUSED, Job.State.STOPPED)

logger = logging.getLogger(__name__)
# Set when this process is shutting down: its jobs store what is in flight, and pass to another process.
leaving = threading.Event()


class AlreadyRunning(Refusal):
    def __init__(self) -> None:
        super().__init__(_("Another job is running in this project. Wait for it, or pause it."))


def _body(job: Job) -> ModuleType:
    """The module with this kind's `remaining` and `run`."""
    return import_module(settings.JOB_KINDS[job.kind])


def plan(project: Project, kind: Job.Kind = Job.Kind.DRAFT, drafter: str | None = None, **fields: Any) -> Job:
    """An unsaved job that could run, for an estimate or for `start`."""
    config = registry.find(drafter, prompted=kind != Job.Kind.DRAFT)
    registry.require_usable(config)
    job = Job(project=project, kind=kind, drafter=config.name, model=config.model, **fields)
    job.language = str(translation.get_language())
    if config.prompted and kind == Job.Kind.DRAFT:
        job.prompt = prompt_versions.current_prompt(project)
    if kind == Job.Kind.DRAFT:
        check_wants_drafts(project)
    if job.context_mode not in MODES:
        raise Refusal(_("The context must be one of: {known}.", known=", ".join(MODES)))
    if not 1 <= job.concurrency <= MAX_CONCURRENCY:
        raise Refusal(_("The number of calls at once must be from 1 to {limit}.", limit=MAX_CONCURRENCY))
    budgets.check_priced(budgets.settings_of(project), config)
    return job


def create(project: Project, kind: Job.Kind, user: User | None, **fields: Any) -> Job:
    """A stored job of a kind that needs no plan."""
    return project.jobs.create(kind=kind, started_by=user, language=str(translation.get_language()), **fields)


def check_wants_drafts(project: Project) -> None:
    if not settings_of(project).drafts:
        raise Refusal(_("This project runs without drafts. A lead can change that under Process."))


def start(job: Job) -> Job | None:
    """Saves a planned job for some process to take; None if it has nothing to do."""
    job.total = _body(job).remaining(job)
    if not job.total:
        return start(_sequel(job)) if job.then_draft else None
    try:
        with transaction.atomic():
            job.save()
            # What they left undone is read from the sentences again, so the new job takes their place.
            unfinished = job.project.jobs.filter(kind=job.kind, state__in=UNFINISHED).exclude(pk=job.pk)
            replaced = [earlier.pk for earlier in unfinished if _covers(job, earlier)]
            unfinished.filter(pk__in=replaced).update(state=Job.State.CANCELLED)
            _announce(job, LEASE)
    except IntegrityError as error:
        raise AlreadyRunning from error
    return job


def _covers(job: Job, earlier: Job) -> bool:
    """Whether the job does all that the earlier one has left."""
    if job.documents is not None and (earlier.documents is None or not set(earlier.documents) <= set(job.documents)):
        return False
    return job.scope in (earlier.scope, Job.Scope.AGAIN) or earlier.scope == Job.Scope.FAILED


def steerable(project: Project, role: Role) -> QuerySet[Job]:
    """Releases are an admin's, and summaries look after themselves."""
    return project.jobs.exclude(kind__in=[Job.Kind.SUMMARY, *[Job.Kind.RELEASE] * (role < Role.ADMIN)])


def pause(job: Job) -> None:
    """Calls in flight finish, and their results are kept."""
    _set_state(job, Job.objects.filter(pk=job.pk, state=Job.State.RUNNING), Job.State.PAUSED)


def cancel(job: Job) -> None:
    _set_state(job, Job.objects.filter(pk=job.pk, state__in=UNFINISHED), Job.State.CANCELLED)


def resume(job: Job, in_command: bool = False) -> None:
    if job.kind == Job.Kind.DRAFT:
        check_wants_drafts(job.project)
    rows = Job.objects.filter(pk=job.pk, state__in=UNFINISHED)
    try:
        with transaction.atomic():
            rows.filter(leased_until__lt=timezone.now()).update(leased_until=timezone.now())
            if rows.update(state=Job.State.RUNNING, reason="", in_command=in_command):
                _announce(job, LEASE)
    except IntegrityError as error:
        raise AlreadyRunning from error


def restart(job: Job, in_command: bool) -> None:
    """From nothing, whatever its state. A process that is still at it no longer holds it."""
    fresh = {"worker": "", "leased_until": timezone.now(), "reason": "", "succeeded": 0, "failed": 0}
    Job.objects.filter(pk=job.pk).update(state=Job.State.RUNNING, in_command=in_command, **fresh)


def unattended() -> QuerySet[Job]:
    """Jobs that should run and have no process, once any earlier job has landed its last calls."""
    now = timezone.now()
    landing = Job.objects.filter(project=OuterRef("project"), kind__in=EXCLUSIVE, leased_until__gt=now)
    return Job.objects.filter(~Q(kind__in=EXCLUSIVE) | ~Exists(landing), state=Job.State.RUNNING, leased_until__lte=now)


def take(job_id: int) -> None:
    """The one task body, on threads and on Celery. It does nothing unless the job is unattended, so it is
    safe to ask for twice."""
    worker, now = secrets.token_hex(16), timezone.now()
    claim = {"worker": worker, "leased_until": now + LEASE, "claimed_at": now}
    claim |= {"last_error": "", "next_try_at": None, "silent_since": None}
    if leaving.is_set() or not unattended().filter(pk=job_id).update(
        tried_when_claimed=F("succeeded") + F("failed"), **claim
    ):
        return
    job = Job.objects.select_related("project", "prompt").get(pk=job_id)
    lease = _Lease(job)
    with translation.override(job.language):
        try:
            if config := registry.find(job.drafter) if job.drafter else None:
                registry.require_usable(config)
            lease.rows.update(total=job.tried + _body(job).remaining(job), model=config.model if config else "")
            _body(job).run(job, config, lease.carry_on)
            if lease.going:
                _finish(job, lease.rows)
        except Refusal as refusal:
            _set_state(job, lease.rows.filter(state=Job.State.RUNNING), Job.State.STOPPED, str(refusal))
        except OperationalError as error:
            # The database may come back. The lease lapses, and the job is taken up again.
            logger.warning("Job %s lost its database: %s", job.pk, error)
            return
        except Exception as error:
            logger.exception("Job %s broke down", job.pk)
            reason = disk.message() if disk.is_full(error) else _("The job broke down. The log has the details.")
            _set_state(job, lease.rows, Job.State.STOPPED, reason)
    lease.rows.update(leased_until=timezone.now())


@contextmanager
def kept_alive(carry_on: Callable[[], bool]) -> Iterator[None]:
    """Renews a job's lease from another thread, through a step that may outlast it."""
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(LEASE.total_seconds() / 12):
            with suppress(OperationalError):
                carry_on()
        connection.close()

    threading.Thread(target=renew, name="job-lease", daemon=True).start()
    try:
        yield
    finally:
        ended.set()


class _Lease:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.rows = Job.objects.filter(pk=job.pk, worker=job.worker)
        self.going = True
        self.renewed_at = -RENEWAL_SECONDS

    def carry_on(self) -> bool:
        """Once no, always no. The lease is still renewed, while the last calls land."""
        if time.monotonic() - self.renewed_at >= RENEWAL_SECONDS:
            with transaction.atomic():
                self.rows.update(leased_until=timezone.now() + LEASE)
                self.going &= self.rows.filter(state=Job.State.RUNNING).exists() and not leaving.is_set()
                if self.going:
                    _announce(self.job, LEASE)
            self.renewed_at = time.monotonic()
        return self.going


def _finish(job: Job, rows: QuerySet[Job]) -> None:
    with transaction.atomic():
        rows.update(total=F("succeeded") + F("failed"), leased_until=timezone.now())
        job.calls.exclude(digest="").update(digest="", reply="")
        if _set_state(job, rows.filter(state=Job.State.RUNNING), Job.State.DONE) and job.then_draft:
            start(_sequel(job))


def _sequel(job: Job) -> Job:
    fields = {"started_by": job.started_by, "documents": job.documents, "concurrency": job.concurrency}
    return plan(job.project, Job.Kind.DRAFT, job.drafter, **fields)


def _set_state(job: Job, rows: QuerySet[Job], state: Job.State, reason: str = "") -> bool:
    with transaction.atomic():
        was_running = rows.filter(state=Job.State.RUNNING).exists()
        changed = bool(rows.update(state=state, reason=reason))
        if was_running:
            _announce(job, timedelta())
    return changed


def _announce(job: Job, duration: timedelta) -> None:
    if job.kind in EXCLUSIVE:
        drafts.announce(job.project, timezone.now() + duration)
