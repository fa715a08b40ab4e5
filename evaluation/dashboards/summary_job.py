"""The job that computes and stores a large project's figures."""

from django.utils import timezone
from django.utils.translation import gettext_lazy

from evaluation.dashboards import corpus_figures
from evaluation.dashboards.figures import BY_NAME
from evaluation.models import Summary
from llm_jobs.engine.kinds import CarryOn, JobKind
from llm_jobs.models import Job


class SummaryJob(JobKind):
    title = gettext_lazy("Computing statistics")
    runs_while_archived = True
    controlled_by = None
    on_drafting_page = False

    def remaining(self, job: Job) -> int:
        return 1

    def run(self, job: Job, carry_on: CarryOn) -> None:
        summary_row = Summary.objects.filter(job=job)  # an erasure deletes the row, and then nothing is stored
        name = summary_row.values_list("figures", flat=True).first()
        if name is None:
            return
        figures = BY_NAME.get(name) or corpus_figures.named(name)
        started_at = timezone.now()
        basis = figures.basis(job.project)  # first, so that whatever is withheld meanwhile voids the value
        value = figures.compute_json(job.project)
        summary_row.update(value=value, basis=basis, made_at=started_at, took=timezone.now() - started_at)
