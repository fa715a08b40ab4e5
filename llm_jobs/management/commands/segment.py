from typing import Any

from corpus.projects.projects import find_project
from llm_jobs import segmenting
from llm_jobs.engine import jobs
from llm_jobs.management.job_commands import JobCommand


class Command(JobCommand):
    unit = "documents"

    def handle(self, project: str, **options: Any) -> None:
        planned = jobs.plan(
            find_project(project), segmenting.KIND, options["drafter"], concurrency=options["concurrency"]
        )
        if job := self.carry_out(planned, options["estimate"]):
            self.report(job, "segmented", job.calls.exclude(failure="").values_list("failure"))
            if fixes := segmenting.waiting_fixes(job.project, [job.pk]).total:
                self.say(f"Suggested fixes to accept or dismiss: {fixes}. The Drafting page lists their documents.")
