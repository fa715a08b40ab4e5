import time
from argparse import ArgumentParser
from typing import Any

from django.db.models import Count
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from annotation.models import SentenceState
from corpus import commands
from corpus.context import DEFAULT_MODE, MODES
from corpus.models import Project
from corpus.projects import find_project
from corpus.refusal import Refusal
from llm_jobs import jobs, runner
from llm_jobs.models import Job


class Command(commands.Command):
    help = "Draft the sentences that have no draft, and wait for the end."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--drafter", help="default: llm if it is set up, else rules")
        parser.add_argument("--context", choices=list(MODES), default=DEFAULT_MODE)
        parser.add_argument("--concurrency", type=int, default=jobs.DEFAULT_CONCURRENCY, help="calls at once")
        parser.add_argument("--again", action="store_true", help="also redo drafts that nobody has reviewed or holds")

    def handle(self, project: str, **options: Any) -> None:
        found = find_project(project)
        worker = jobs.new_worker()
        job = self.start(found, worker, options)
        if job is None:
            self.say("There is nothing to draft.")
            return
        try:
            runner.launch(job, worker)
            self.follow(job)
        except KeyboardInterrupt:
            jobs.cancel(job)
            raise
        self.report(job)

    def start(self, project: Project, worker: str, options: dict[str, Any]) -> Job | None:
        """Waits its turn behind a live job, and ends one whose process died."""
        settings = (options["drafter"], options["context"], options["concurrency"], options["again"])
        told = False
        while True:
            try:
                return jobs.start(project, *settings, worker=worker)
            except jobs.AlreadyRunning:
                if not told:
                    self.say("Another job is drafting this project. Waiting for it.")
                    told = True
                for dead in jobs.unattended().filter(project=project):
                    jobs.cancel(dead)
                time.sleep(0.5)

    def follow(self, job: Job) -> None:
        columns = (TextColumn("Drafting"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        console = Console(stderr=True)
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("", total=job.total)
            while job.running:
                time.sleep(0.1)
                job.refresh_from_db(fields=["state", "reason", "drafted", "failed"])
                bar.update(task, completed=job.tried)

    def report(self, job: Job) -> None:
        if job.state != Job.State.DONE:
            raise Refusal(
                f"Stopped after {job.drafted} of {job.total} drafts. {job.reason or 'The job was cancelled.'}"
            )
        failures = SentenceState.objects.filter(project=job.project, draft_job=job.pk).exclude(draft_failure="")
        reasons = failures.values_list("draft_failure").annotate(n=Count("pk")).order_by("-n")[:5]
        if job.failed and not job.drafted:
            raise Refusal(f"All {job.failed} drafts failed. {reasons[0][0]}")
        self.stdout.write(f"{job.drafted} drafted by {job.drafter}, {job.failed} failed")
        for reason, count in reasons:
            self.say(f"{count} failed: {reason}")
