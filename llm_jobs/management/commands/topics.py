from argparse import ArgumentParser
from typing import Any

from corpus.projects.projects import find_project
from llm_jobs.drafting import topics_job
from llm_jobs.engine import jobs
from llm_jobs.management.job_commands import JobCommand


class Command(JobCommand):
    unit = "documents"

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--among", default="", metavar="TOPICS", help="separated by commas; default: the project's topics"
        )

    def handle(self, project: str, **options: Any) -> None:
        planned = jobs.plan(
            find_project(project),
            topics_job.KIND,
            options["drafter"],
            concurrency=options["concurrency"],
            details=topics_job.details_for(options["among"]),
        )
        if job := self.carry_out(planned, options["estimate"]):
            self.report(job, "read", job.calls.exclude(failure="").values_list("failure"))
            self.say("Confirm the proposals under Documents → Topics.")
