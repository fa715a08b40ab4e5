from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from annotation import gate
from corpus.base.errors import Refusal
from corpus.models import Project
from corpus.projects.projects import find_project
from corpus.text.context import DEFAULT_MODE, MODES
from llm_jobs.drafting import ahead_job, drafting_job
from llm_jobs.engine import jobs
from llm_jobs.engine.kinds import kind_named
from llm_jobs.management.job_commands import JobCommand, commonest
from llm_jobs.models import Job
from llm_jobs.models.jobs import AHEAD_KIND


class Command(JobCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--context", choices=list(MODES), default=DEFAULT_MODE)
        scope = parser.add_mutually_exclusive_group()
        scope.add_argument("--again", action="store_true", help="also redo drafts that nobody has reviewed or reserved")
        scope.add_argument("--ahead", action="store_true", help="draft only a few runs ahead of the reviewers")
        scope.add_argument("--stop-ahead", action="store_true", help="end drafting ahead")
        parser.add_argument("--runs", type=int, metavar="N", help="how many runs ahead; default: one for each reviewer")

    def handle(self, project: str, **options: Any) -> None:
        if options["runs"] is not None and not options["ahead"]:
            raise Refusal("--runs goes with --ahead.")
        if options["stop_ahead"]:
            self.stop_ahead(find_project(project))
            return
        if options["ahead"]:
            self.draft_ahead(find_project(project), options)
            return
        planned = jobs.plan(
            find_project(project),
            drafting_job.KIND,
            drafter=options["drafter"],
            context_mode=options["context"],
            concurrency=options["concurrency"],
            scope=Job.Scope.AGAIN if options["again"] else Job.Scope.MISSING,
        )
        job = self.carry_out(planned, options["estimate"])
        if job is None:
            return
        failed = gate.sentences(job.project).filter(draft_job=job.pk).exclude(draft_failure="")
        failures = failed.values_list("draft_failure")
        if job.failed and not job.succeeded:
            first_reason = next((reason for reason, _count in commonest(failures)), "")
            raise Refusal(f"All {job.failed} drafts failed. {first_reason}")
        self.report(job, "drafted", failures)

    def draft_ahead(self, project: Project, options: dict[str, Any]) -> None:
        """Waits for the first runs only."""
        planned = jobs.plan(
            project,
            AHEAD_KIND,
            drafter=options["drafter"],
            context_mode=options["context"],
            concurrency=options["concurrency"],
            details={ahead_job.RUNS_AHEAD: options["runs"]},
            in_command=not settings.CELERY_BROKER_URL,
        )
        if options["estimate"]:
            self.carry_out(planned, only_estimate=True)
            self.stdout.write(kind_named(planned.kind).estimate_note(planned))
            return
        if (earlier := ahead_job.unfinished(project)) and earlier.in_command and earlier.orphaned:
            jobs.pause(earlier)  # its command was killed
        jobs.start(planned)
        self.wait_for(planned)
        self.stdout.write(f"{planned.succeeded} drafted by {planned.drafter}, {planned.failed} failed")
        self.say("The server or a worker drafts the rest as people review. To end that: --stop-ahead")

    def stop_ahead(self, project: Project) -> None:
        if job := ahead_job.unfinished(project):
            jobs.cancel(job)
        self.say("Drafting ahead has ended." if job else "Drafting ahead was not on.")
