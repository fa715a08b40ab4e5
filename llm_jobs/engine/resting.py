"""Standing jobs that have nothing to do. No process holds one. Each watcher asks its kind whether it is due."""

import logging
from datetime import timedelta

from django.db import DatabaseError, transaction
from django.utils import timezone

from corpus.base.errors import Refusal
from llm_jobs.engine import jobs
from llm_jobs.engine.kinds import kind_named
from llm_jobs.models import Job
from llm_jobs.models.jobs import UNWATCHED_AFTER

NOTED_EVERY = timedelta(seconds=30)  # each note that a job is still watched is a write to the disk

logger = logging.getLogger(__name__)


def wake_due() -> None:
    """Those that are due become unattended, and so are taken like any other job."""
    for job in Job.objects.filter(state=Job.State.RUNNING, resting=True).select_related("project"):
        since_noted = timezone.now() - job.leased_until
        if since_noted < kind_named(job.kind).asked_every:
            continue
        if _is_due(job):
            _note_watched(job, resting=False)
        elif since_noted >= NOTED_EVERY:
            _note_watched(job, resting=True)


def _is_due(job: Job) -> bool:
    """A job that cannot go on is woken too, so that it stops and gives the reason."""
    kind = kind_named(job.kind)
    try:
        jobs.require_not_archived(job)
        kind.require_allowed(job.project)
        kind.usable_model(job)
        return kind.is_due(job)
    except Refusal:
        return True
    except DatabaseError:
        raise
    except Exception:
        logger.exception("Job %s could not tell whether it is due", job.pk)
        return True


def _note_watched(job: Job, resting: bool) -> None:
    still_resting = Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, resting=True)
    with transaction.atomic():
        if still_resting.update(resting=resting, leased_until=timezone.now()):
            jobs.hold_queue(job, UNWATCHED_AFTER)
