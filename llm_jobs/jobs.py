"""A job's life: started, leased by one process at a time, and ended."""

import logging
import secrets
import time
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone, translation

from annotation import drafts
from corpus.context import DEFAULT_MODE, MODES
from corpus.language import _
from corpus.models import Project, User
from corpus.refusal import Refusal
from llm_jobs import registry
from llm_jobs.drafters import DrafterStopped
from llm_jobs.drafting import draft_all
from llm_jobs.models import Job

LEASE = timedelta(seconds=20)
RENEWAL_SECONDS = 1.0
DEFAULT_CONCURRENCY = 8
MAX_CONCURRENCY = 256

logger = logging.getLogger(__name__)


class AlreadyRunning(Refusal):
    pass


def start(
    project: Project,
    drafter: str | None = None,
    context_mode: str = DEFAULT_MODE,
    concurrency: int = DEFAULT_CONCURRENCY,
    again: bool = False,
    user: User | None = None,
    worker: str = "",
) -> Job | None:
    """A new job, or None if there is nothing to draft. With `worker`, no other process takes it."""
    name = drafter or registry.choices()[0].name
    model = registry.load(name).model
    if context_mode not in MODES:
        raise Refusal(_("The context must be one of: {known}.", known=", ".join(MODES)))
    if not 1 <= concurrency <= MAX_CONCURRENCY:
        raise Refusal(_("The number of calls at once must be from 1 to {limit}.", limit=MAX_CONCURRENCY))
    if not (total := drafts.wanting(project, again).count()):
        return None
    try:
        with transaction.atomic():
            drafts.announce(project, timezone.now() + LEASE)
            return Job.objects.create(
                project=project,
                started_by=user,
                language=str(translation.get_language()),
                drafter=name,
                model=model,
                context_mode=context_mode,
                concurrency=concurrency,
                again=again,
                total=total,
                worker=worker,
                leased_until=timezone.now() + (LEASE if worker else timedelta()),
            )
    except IntegrityError as error:
        raise AlreadyRunning(_("This project is being drafted already.")) from error


def new_worker() -> str:
    return secrets.token_hex(16)


def unattended() -> QuerySet[Job]:
    return Job.objects.filter(state=Job.State.RUNNING, leased_until__lte=timezone.now())


def claim(job: Job, worker: str) -> bool:
    return bool(unattended().filter(pk=job.pk).update(worker=worker, leased_until=timezone.now() + LEASE))


def run(job: Job, worker: str) -> None:
    """Works on a job that `worker` holds, until it ends, is cancelled, or passes to another process."""
    held = Job.objects.filter(pk=job.pk, worker=worker, state=Job.State.RUNNING)
    renewed_at = 0.0

    def carry_on() -> bool:
        nonlocal renewed_at
        if time.monotonic() - renewed_at < RENEWAL_SECONDS:
            return True
        with transaction.atomic():
            if not held.update(leased_until=timezone.now() + LEASE):
                return False
            drafts.announce(job.project, timezone.now() + LEASE)
        renewed_at = time.monotonic()
        return True

    with translation.override(job.language):
        try:
            draft_all(job, registry.load(job.drafter), carry_on)
        except (DrafterStopped, Refusal) as error:
            _end(job, held, Job.State.STOPPED, str(error))
        except Exception:
            logger.exception("Job %s broke down", job.pk)
            _end(job, held, Job.State.STOPPED, _("The job broke down. The server's log has the details."))
        else:
            _end(job, held, Job.State.DONE)


def cancel(job: Job) -> None:
    """Calls that are under way finish, and their drafts are kept."""
    _end(job, Job.objects.filter(pk=job.pk, state=Job.State.RUNNING), Job.State.CANCELLED)


def _end(job: Job, rows: QuerySet[Job], state: Job.State, reason: str = "") -> None:
    with transaction.atomic():
        if rows.update(state=state, reason=reason, ended_at=timezone.now()):
            drafts.announce(job.project, timezone.now())
