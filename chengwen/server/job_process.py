"""The web server's hold on the process that runs its jobs, so that no job shares an interpreter with the reviewers.

The process is `chengwen.server.job_runner`. It starts with the first job, and again if it has ended. As with Celery,
a message is only a hint, and the watcher repeats one that was lost.
"""

import logging
import subprocess
import threading
from collections import Counter
from contextlib import suppress

from django.utils import translation

from chengwen.data_folder import ENV_FILE_IS_LOADED
from chengwen.server import job_runner
from corpus.base import child_processes
from corpus.base.i18n import _
from llm_jobs.engine import execution, jobs
from llm_jobs.models import Job

MOST_CRASHES = 3  # during one job, which is then stopped, since it may be their cause

logger = logging.getLogger(__name__)


class JobProcess:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.process: subprocess.Popen[bytes] | None = None
        self.sent_ids: set[int] = set()
        self.crashes: Counter[int] = Counter()

    def send(self, job_id: int) -> None:
        with self.lock:
            if execution.leaving.is_set():
                return
            self._notice_end()
            if self.crashes[job_id] < MOST_CRASHES:
                self.process = self.process or _start()
                self.sent_ids.add(job_id)
                self._write(b"%d\n" % job_id)
                return
            del self.crashes[job_id]  # a person may resume it
        _stop(job_id)

    def ask_to_leave(self) -> None:
        with self.lock:
            self._write(job_runner.LEAVE)

    def wait(self) -> None:
        if self.process:
            self.process.wait()

    def _notice_end(self) -> None:
        if not self.process or self.process.poll() is None:
            return
        if self.process.returncode:
            logger.error("The process that runs the jobs ended with status %s.", self.process.returncode)
            under_way = Job.objects.filter(state=Job.State.RUNNING, resting=False).values_list("pk", flat=True)
            self.crashes.update(self.sent_ids.intersection(under_way))
        self.process = None
        self.sent_ids.clear()

    def _write(self, line: bytes) -> None:
        if self.process and self.process.stdin:
            with suppress(OSError):  # it has just ended
                self.process.stdin.write(line)


def _start() -> subprocess.Popen[bytes] | None:
    try:
        return subprocess.Popen(
            child_processes.command(job_runner.__name__),
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            env=child_processes.environment() | {ENV_FILE_IS_LOADED: "1"},
            start_new_session=True,
        )
    except OSError:
        logger.exception("The process that runs the jobs cannot be started.")
        return None


def _stop(job_id: int) -> None:
    unattended = execution.unattended().filter(pk=job_id)
    if job := unattended.first():
        with translation.override(job.language):
            reason = _("The process that runs the jobs died {n} times, perhaps for lack of memory.", n=MOST_CRASHES)
        jobs.set_state(job, unattended, Job.State.STOPPED, reason)


JOB_PROCESS = JobProcess()


def send(job_id: int) -> None:
    JOB_PROCESS.send(job_id)
