from argparse import ArgumentParser
from typing import Any

from annotation import gate
from corpus.base.errors import Refusal
from corpus.projects.projects import find_project
from corpus.text.context import DEFAULT_MODE, MODES
from llm_jobs.drafting import drafting_job
from llm_jobs.engine import jobs
from llm_jobs.management.job_commands import JobCommand, commonest
from llm_jobs.models import Job


class Command(JobCommand):
    help = "Draft the sentences that have no draft, and wait until that is done."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--context", choices=list(MODES), default=DEFAULT_MODE)
        parser.add_argument(
            "--again", action="store_true", help="also redo drafts that nobody has reviewed or reserved"
        )

    def handle(self, project: str, **options: Any) -> None:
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
