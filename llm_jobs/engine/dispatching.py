"""Gets jobs taken, as JOB_DISPATCHER says: by threads of this process, the server's job process, or Celery workers."""

import logging
import threading
from contextlib import suppress

from django.conf import settings
from django.db import DatabaseError, connection
from django.utils.module_loading import import_string

from llm_jobs.drafters import keys
from llm_jobs.engine import execution, jobs, resting
from llm_jobs.models import Job

POLL_SECONDS = 2

logger = logging.getLogger(__name__)


def dispatch(job_id: int) -> None:
    import_string(settings.JOB_DISPATCHER)(job_id)


def resume(job: Job) -> None:
    jobs.resume(job)
    dispatch(job.pk)


ACTIONS = {"pause": jobs.pause, "resume": resume, "cancel": jobs.cancel}


def take(job_id: int) -> None:
    try:
        execution.take(job_id)
    finally:
        connection.close()


def on_a_thread(job_id: int) -> None:
    threading.Thread(target=take, args=[job_id], name=f"job-{job_id}", daemon=True).start()


def wait_for_threads() -> None:
    """Once `jobs.leaving` is set, each job stores what is in flight and ends."""
    for thread in threading.enumerate():
        if thread.name.startswith("job-") and thread.is_alive():
            thread.join()


def watch() -> None:
    """The database knows which jobs need a process, so a lost message or a killed process only delays one."""
    threading.Thread(target=_dispatch_forever, name="job-watcher", daemon=True).start()


def watch_once() -> None:
    with suppress(OSError):  # a worker under another account must still take jobs
        keys.delete_abandoned()
    resting.wake_due()
    for job_id in execution.unattended().filter(in_command=False).values_list("pk", flat=True):
        dispatch(job_id)


def _dispatch_forever() -> None:
    while not execution.leaving.wait(POLL_SECONDS):
        try:
            watch_once()
        except DatabaseError as error:
            logger.warning("Jobs cannot be read: %s", error)
            connection.close()
