"""A job's life cycle: planned, started, paused, resumed and cancelled."""

import logging
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, OperationalError, connection, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone, translation

from annotation.sentences import drafts
from corpus.base import disk
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Project, User
from corpus.text.context import MODES
from llm_jobs.drafters import registry
from llm_jobs.engine.kinds import CarryOn, kind_named
from llm_jobs.llm import budgets
from llm_jobs.models import Job

LEASE = timedelta(seconds=12)
RENEWAL_SECONDS = 1.0
MAX_CONCURRENCY = 256
UNFINISHED = (Job.State.RUNNING, Job.State.PAUSED, Job.State.STOPPED)

logger = logging.getLogger(__name__)
# Set when this process is shutting down: its jobs store what is in flight, and pass to another process.
leaving = threading.Event()


class AlreadyRunning(Refusal):
    def __init__(self) -> None:
        super().__init__(_("Another job is running in this project. Wait for it, or pause it."))


def plan(project: Project, kind: str, drafter: str | None = None, **fields: Any) -> Job:
    """An unsaved job that could run, for an estimate or for `start`."""
    job_kind = kind_named(kind)
    job = _unsaved(project, kind, **fields)
    config = job_kind.choose_drafter(drafter)
    if config:
        registry.require_usable(config)
        job.drafter = config.name
        job.model = config.model
    job_kind.require_allowed(project)
    job_kind.prepare(job)
    if job.context_mode not in MODES:
        raise Refusal(_("The context must be one of: {known}.", known=", ".join(MODES)))
    if not 1 <= job.concurrency <= MAX_CONCURRENCY:
        raise Refusal(_("The number of calls at once must be from 1 to {limit}.", limit=MAX_CONCURRENCY))
    if config:
        budgets.check_priced(budgets.settings_of(project), config)
    return job


def create(project: Project, kind: str, user: User | None, **fields: Any) -> Job:
    """A stored job of a kind that needs no plan."""
    job = _unsaved(project, kind, started_by=user, **fields)
    job.save()
    return job


def _unsaved(project: Project, kind: str, **fields: Any) -> Job:
    language = str(translation.get_language())
    return Job(project=project, kind=kind, exclusive=kind_named(kind).exclusive, language=language, **fields)


def start(job: Job) -> Job | None:
    """Saves a planned job for some process to take. Returns None if there is nothing to do."""
    kind = kind_named(job.kind)
    job.total = kind.remaining(job)
    if not job.total:
        follow_up = kind.follow_up(job)
        return start(follow_up) if follow_up else None
    try:
        with transaction.atomic():
            job.save()
            # What earlier jobs left undone is read from the sentences again, so the new job takes their place.
            unfinished = job.project.jobs.filter(kind=job.kind, state__in=UNFINISHED).exclude(pk=job.pk)
            replaced = [earlier.pk for earlier in unfinished if _covers(job, earlier)]
            unfinished.filter(pk__in=replaced).update(state=Job.State.CANCELLED)
            hold_queue(job, LEASE)
    except IntegrityError as error:
        raise AlreadyRunning from error
    return job


def _covers(job: Job, earlier: Job) -> bool:
    """Whether the job does all that the earlier one has left."""
    if job.documents is not None and (earlier.documents is None or not set(earlier.documents) <= set(job.documents)):
        return False
    return job.scope in (earlier.scope, Job.Scope.AGAIN) or earlier.scope == Job.Scope.FAILED


def pause(job: Job) -> None:
    """Calls in flight finish, and their results are kept."""
    set_state(job, Job.objects.filter(pk=job.pk, state=Job.State.RUNNING), Job.State.PAUSED)


def cancel(job: Job) -> None:
    set_state(job, Job.objects.filter(pk=job.pk, state__in=UNFINISHED), Job.State.CANCELLED)


def resume(job: Job, in_command: bool = False) -> None:
    kind_named(job.kind).require_allowed(job.project)
    rows = Job.objects.filter(pk=job.pk, state__in=UNFINISHED)
    try:
        with transaction.atomic():
            rows.filter(leased_until__lt=timezone.now()).update(leased_until=timezone.now())
            if rows.update(state=Job.State.RUNNING, reason="", in_command=in_command):
                hold_queue(job, LEASE)
    except IntegrityError as error:
        raise AlreadyRunning from error


def restart(job: Job, in_command: bool) -> None:
    """Starts it from nothing, whatever its state. A process that is still working on it loses its lease."""
    Job.objects.filter(pk=job.pk).update(
        state=Job.State.RUNNING,
        in_command=in_command,
        worker="",
        leased_until=timezone.now(),
        reason="",
        succeeded=0,
        failed=0,
    )


def set_state(job: Job, rows: QuerySet[Job], state: Job.State, reason: str = "") -> bool:
    """`rows` is the job's row, filtered by what must still be true of it. Returns whether that held."""
    with transaction.atomic():
        was_running = rows.filter(state=Job.State.RUNNING).exists()
        changed = bool(rows.update(state=state, reason=reason))
        if was_running:
            hold_queue(job, timedelta())
    return changed


def hold_queue(job: Job, duration: timedelta) -> None:
    """For that long, the review queue keeps back the runs that this job has yet to reach."""
    if job.exclusive:
        drafts.announce(job.project, timezone.now() + duration)


def unattended() -> QuerySet[Job]:
    """Jobs that should run and have no process. An exclusive one waits until an earlier one's last calls are stored."""
    now = timezone.now()
    still_leased = Job.objects.filter(project=OuterRef("project"), exclusive=True, leased_until__gt=now)
    may_begin = Q(exclusive=False) | ~Exists(still_leased)
    return Job.objects.filter(may_begin, state=Job.State.RUNNING, leased_until__lte=now)


def take(job_id: int) -> None:
    """Runs the job in this thread, as the server and Celery both do. It does nothing unless the job is unattended, so
    it is safe to ask for twice."""
    if leaving.is_set() or not _claim(job_id):
        return
    job = Job.objects.select_related("project", "prompt").get(pk=job_id)
    lease = _Lease(job)
    with translation.override(job.language):
        try:
            _run(job, lease)
        except Refusal as refusal:
            lease.stop(refusal)
        except OperationalError as error:
            # The database may come back. The lease lapses, and the job is taken up again.
            logger.warning("Job %s lost its database: %s", job.pk, error)
            return
        except Exception as error:
            logger.exception("Job %s broke down", job.pk)
            reason = disk.message() if disk.is_full(error) else _("The job broke down. The log has the details.")
            set_state(job, lease.rows, Job.State.STOPPED, reason)
    lease.rows.update(leased_until=timezone.now())


def _claim(job_id: int) -> bool:
    now = timezone.now()
    row = unattended().filter(pk=job_id)
    claimed = row.update(
        worker=secrets.token_hex(16),
        leased_until=now + LEASE,
        claimed_at=now,
        tried_when_claimed=F("succeeded") + F("failed"),
        last_error="",
        next_try_at=None,
        silent_since=None,
    )
    return bool(claimed)


def _run(job: Job, lease: "_Lease") -> None:
    kind = kind_named(job.kind)
    model = ""
    if job.drafter:
        config = registry.find(job.drafter)
        registry.require_usable(config)
        model = config.model
    lease.rows.update(total=job.tried + kind.remaining(job), model=model)
    kind.run(job, lease.carry_on)
    if not lease.is_wanted:
        return
    with transaction.atomic():
        lease.rows.update(total=F("succeeded") + F("failed"), leased_until=timezone.now())
        job.calls.exclude(digest="").update(digest="", reply="")
        is_done = set_state(job, lease.running_rows, Job.State.DONE)
        if is_done and (follow_up := kind.follow_up(job)):
            start(follow_up)


@contextmanager
def kept_alive(carry_on: CarryOn) -> Iterator[None]:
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
    """This process's hold on a job."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.rows = Job.objects.filter(pk=job.pk, worker=job.worker)
        self.running_rows = self.rows.filter(state=Job.State.RUNNING)
        self.is_wanted = True
        self.renewed_at = -RENEWAL_SECONDS

    def carry_on(self) -> bool:
        """Once it has said no, it always does. The lease is still renewed, while the last calls are stored."""
        if time.monotonic() - self.renewed_at >= RENEWAL_SECONDS:
            self._renew()
            self.renewed_at = time.monotonic()
        return self.is_wanted

    def stop(self, refusal: Refusal) -> None:
        set_state(self.job, self.running_rows, Job.State.STOPPED, str(refusal))

    def _renew(self) -> None:
        with transaction.atomic(), translation.override(self.job.language):
            self.rows.update(leased_until=timezone.now() + LEASE)
            try:
                kind_named(self.job.kind).require_allowed(self.job.project)
            except Refusal as refusal:
                self.stop(refusal)
            if leaving.is_set() or not self.running_rows.exists():
                self.is_wanted = False
            if self.is_wanted:
                hold_queue(self.job, LEASE)
