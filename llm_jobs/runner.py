"""Runs jobs on threads of the web server: new ones, and those whose process died."""

import logging
import threading
import time

from django.db import DatabaseError, connection

from llm_jobs import jobs
from llm_jobs.models import Job

POLL_SECONDS = 5

logger = logging.getLogger(__name__)


def launch(job: Job, worker: str) -> threading.Thread:
    def work() -> None:
        try:
            jobs.run(job, worker)
        finally:
            connection.close()

    thread = threading.Thread(target=work, name=f"job-{job.pk}", daemon=True)
    thread.start()
    return thread


def watch() -> None:
    threading.Thread(target=_resume_forever, name="job-watcher", daemon=True).start()


def _resume_forever() -> None:
    while True:
        time.sleep(POLL_SECONDS)
        try:
            for job in jobs.unattended():
                if jobs.claim(job, worker := jobs.new_worker()):
                    launch(job, worker)
        except DatabaseError as error:
            logger.warning("Jobs cannot be read: %s", error)
        finally:
            connection.close()
