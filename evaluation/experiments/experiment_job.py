"""The experiment job."""

from django.urls import reverse
from django.utils.module_loading import import_string
from django.utils.translation import gettext_lazy

from corpus.base.i18n import _
from evaluation.models import Experiment, Prediction
from llm_jobs.engine.kinds import CarryOn, JobKind
from llm_jobs.models import Job

KIND = "experiment"


class ExperimentJob(JobKind):
    title = gettext_lazy("Experiment")
    on_drafting_page = False

    def remaining(self, job: Job) -> int:
        experiment = Experiment.objects.get(job=job)
        expected = experiment.items.count() * experiment.systems.count()
        predictions = Prediction.objects.filter(system__experiment=experiment)
        missing = expected - predictions.count()
        if experiment.design["translator"]:
            missing += expected - predictions.exclude(translation=None).count()
        return missing

    def run(self, job: Job, carry_on: CarryOn) -> None:
        # The metrics' libraries take 25 MB, so they are loaded only when an experiment runs.
        import_string("evaluation.experiments.running.run")(job, carry_on)

    def page_url(self, job: Job) -> str:
        return reverse("experiment", args=[job.project.name, job.pk])

    def progress_text(self, job: Job) -> str:
        return _("{done} of {total} answered, {failed} failed.", done=job.succeeded, total=job.total, failed=job.failed)
