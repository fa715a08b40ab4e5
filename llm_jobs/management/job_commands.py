"""The base of the commands that call a model: the estimate, starting or resuming, and the result."""

import time
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from llm_jobs.engine import jobs
from llm_jobs.engine.kinds import kind_named
from llm_jobs.engine.waiting_command import WaitingCommand
from llm_jobs.models import Job
from llm_jobs.models.jobs import DEFAULT_CONCURRENCY

SAME_WORK = ("kind", "drafter", "model", "prompt_id", "context_mode", "scope", "documents")


class JobCommand(WaitingCommand):
    """For the jobs of the Drafting page."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--drafter", help="default: the first in `chengwen drafter list` that can do this")
        parser.add_argument("--concurrency", type=int, default=DEFAULT_CONCURRENCY, help="number of concurrent calls")
        parser.add_argument("--estimate", action="store_true", help="print the tokens and cost, and start nothing")

    def carry_out(self, planned: Job, only_estimate: bool) -> Job | None:
        """The job once it is done, or None if there was nothing to do."""
        estimate = kind_named(planned.kind).estimate(planned)
        summary = f"{estimate.count} {self.unit}, about {estimate.tokens:,} tokens, cost: {estimate.price}"
        if only_estimate:
            self.stdout.write(summary)
            return None
        planned.in_command = not settings.CELERY_BROKER_URL
        job = self._join_or_start(planned)
        if job is None:
            self.say("There is nothing to do.")
            return None
        if estimate.tokens and not job.tried:
            self.say(summary)
        self.wait_for(job)
        return job

    def report(self, job: Job, verb: str, failures: QuerySet[Any, tuple[str]]) -> None:
        """`failures` has the reason for each step that failed."""
        self.stdout.write(f"{job.succeeded} {verb} by {job.drafter}, {job.failed} failed")
        for reason, count in commonest(failures):
            self.say(f"{count} times: {reason}")

    def _join_or_start(self, planned: Job) -> Job | None:
        has_warned = False
        while True:
            try:
                return _resume_same_work(planned) or jobs.start(planned)
            except jobs.AlreadyRunning:
                if not has_warned:
                    self.say("Another job is running in this project. Waiting for it.")
                has_warned = True
                time.sleep(0.5)


def commonest(reasons: QuerySet[Any, tuple[str]]) -> list[Any]:
    """A few pairs of a reason and its count."""
    return list(reasons.annotate(count=Count("pk")).order_by("-count")[:5])


def _resume_same_work(planned: Job) -> Job | None:
    """An unfinished job for the same work is carried on, so that nothing is paid for twice."""
    in_its_way = Q(exclusive=True) if planned.exclusive else Q(kind=planned.kind)
    for job in planned.project.jobs.filter(in_its_way, state__in=jobs.UNFINISHED):
        same_fields = all(getattr(job, field) == getattr(planned, field) for field in SAME_WORK)
        if same_fields and kind_named(planned.kind).is_same_work(job, planned):
            if not job.running or job.leased_until < timezone.now():
                Job.objects.filter(pk=job.pk).update(concurrency=planned.concurrency)
                jobs.resume(job, planned.in_command)
            job.refresh_from_db()
            return job
        if job.orphaned:
            jobs.pause(job)
    return None
