from typing import Any

from corpus.projects.projects import find_project
from llm_jobs.drafting import summarising
from llm_jobs.engine import jobs
from llm_jobs.management.job_commands import JobCommand


class Command(JobCommand):
    unit = "documents"

    def handle(self, project: str, **options: Any) -> None:
        planned = jobs.plan(
            find_project(project), summarising.KIND, options["drafter"], concurrency=options["concurrency"]
        )
        if job := self.carry_out(planned, options["estimate"]):
            self.report(job, "summarised", job.calls.exclude(failure="").values_list("failure"))
