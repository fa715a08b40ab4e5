"""Running a job in this process: claiming it, renewing its lease, and recording how it ended."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.db import OperationalError, connection, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone, translation

from corpus.base import disk
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from llm_jobs.engine.jobs import LEASE, forget_replies, hold_queue, require_not_archived, set_state, start
from llm_jobs.engine.kinds import kind_named
from llm_jobs.models import Job
from llm_jobs.models.jobs import TAKING_TURNS

RENEWAL_SECONDS = 1.0

logger = logging.getLogger(__name__)

# Set when this process is shutting down: its jobs store what is in flight, and pass to another process.
leaving = threading.Event()


def unattended() -> QuerySet[Job]:
    """Jobs that should run and have no process. An exclusive one waits until an earlier one's last calls are stored."""
    now = timezone.now()
    still_leased = Job.objects.filter(TAKING_TURNS, project=OuterRef("project"), leased_until__gt=now)
    may_begin = Q(exclusive=False) | ~Exists(still_leased)
    return Job.objects.filter(may_begin, state=Job.State.RUNNING, resting=False, leased_until__lte=now)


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
            logger.exception("Job %s failed unexpectedly", job.pk)
            reason = (
                disk.message() if disk.is_full(error) else _("The job failed unexpectedly. The log has the details.")
            )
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
    require_not_archived(job)
    kind = kind_named(job.kind)
    model = kind.usable_model(job)
    lease.rows.update(total=job.tried + kind.remaining(job), model=model)
    with repeating(lease.extend_if_due):
        kind.run(job, lease.carry_on)
    if not lease.is_wanted:
        return
    with transaction.atomic():
        lease.rows.update(total=F("succeeded") + F("failed"), leased_until=timezone.now())
        forget_replies(job)
        if kind.standing:
            lease.running_rows.update(resting=True, in_command=False)  # from now on a server or worker watches it
            return
        is_done = set_state(job, lease.running_rows, Job.State.DONE)
        if is_done and (follow_up := kind.follow_up(job)):
            start(follow_up)


@contextmanager
def repeating(action: Callable[[], object]) -> Iterator[None]:
    """Calls the action about once a second from another thread, until the block ends."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.wait(LEASE.total_seconds() / 12):
            with suppress(OperationalError):
                action()
        connection.close()

    threading.Thread(target=repeat, name="job-lease", daemon=True).start()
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
        self.extended_at = time.monotonic()

    def carry_on(self) -> bool:
        """Once it has said no, it always does. The lease is still renewed, while the last calls are stored."""
        if time.monotonic() - self.renewed_at >= RENEWAL_SECONDS:
            self._renew()
            self.renewed_at = time.monotonic()
        return self.is_wanted

    def extend_if_due(self) -> None:
        """Keeps the lease through a step so long that `carry_on` is not asked. Else the job would be taken twice."""
        if time.monotonic() - max(self.renewed_at, self.extended_at) < LEASE.total_seconds() / 4:
            return
        self.extended_at = time.monotonic()
        with transaction.atomic():
            self.rows.update(leased_until=timezone.now() + LEASE)
            if self.running_rows.exists():
                hold_queue(self.job, LEASE)

    def stop(self, refusal: Refusal) -> None:
        set_state(self.job, self.running_rows, Job.State.STOPPED, str(refusal))

    def _renew(self) -> None:
        with transaction.atomic(), translation.override(self.job.language):
            self.rows.update(leased_until=timezone.now() + LEASE)
            try:
                require_not_archived(self.job)
                kind_named(self.job.kind).require_allowed(self.job.project)
            except Refusal as refusal:
                self.stop(refusal)
            if leaving.is_set() or not self.running_rows.exists():
                self.is_wanted = False
            if self.is_wanted:
                hold_queue(self.job, LEASE)
