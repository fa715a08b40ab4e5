from typing import Any

from corpus.projects import find_project
from llm_jobs import jobs
from llm_jobs.models import Job
from llm_jobs.terminal import JobCommand


class Command(JobCommand):
    help = "Have a language model make the sentences of documents that nobody has reviewed."
    unit = "documents"

    def handle(self, project: str, **options: Any) -> None:
        planned = jobs.plan(
            find_project(project), Job.Kind.SEGMENT, options["drafter"], concurrency=options["concurrency"]
        )
        if job := self.carry_out(planned, options["estimate"]):
            self.report(job, "segmented")
