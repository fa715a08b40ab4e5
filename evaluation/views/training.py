"""Starting a training run, and watching its loss."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy

from corpus.accounts.access import ProjectRequest, project_view
from corpus.base import extras
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.web.forms import PageForm, TextField, Values, posted_in
from evaluation.display.charts import Chart, Series
from evaluation.models import Training
from evaluation.training import training_job as training_jobs
from evaluation.training.task import LORA, SEQ2SEQ, TAGGER
from llm_jobs.drafters import registry
from llm_jobs.drafters.config import CAUSAL
from llm_jobs.engine import runner
from llm_jobs.web.job_cards import job_card

SHOWN = 50
# A page loads no model that the operator has not added, other than these.
KNOWN_BASES = [
    (TAGGER, "google-bert/bert-base-chinese"),
    (LORA, "Qwen/Qwen2.5-7B-Instruct"),
    (LORA, "mistralai/Mistral-7B-Instruct-v0.2"),
    (SEQ2SEQ, "fnlp/bart-base-chinese"),
]


def _recipes() -> list[tuple[str, str]]:
    local = [
        s for s in registry.all_configs() if s.kind in registry.PRETRAINED and not (s.folder or s.trust_remote_code)
    ]
    added = [(LORA if config.kind == CAUSAL else SEQ2SEQ, config.model) for config in local]
    return list(dict.fromkeys([(TAGGER, ""), *KNOWN_BASES, *added]))


class TrainingForm(PageForm):
    """It starts a new run, so it has no stored values that could be stale."""

    recipe = TextField(label=gettext_lazy("Method"))
    name = TextField(label=gettext_lazy("Name"), required=True, widget=forms.TextInput({"maxlength": 60}))
    limit = forms.IntegerField(
        label=gettext_lazy("Learn from only this many sentences"),
        required=False,
        min_value=0,
        widget=forms.NumberInput({"placeholder": gettext_lazy("All")}),
    )
    epochs = forms.FloatField(label=gettext_lazy("Epochs"), required=False)
    learning_rate = forms.FloatField(label=gettext_lazy("Learning rate"), required=False)
    batch_size = forms.IntegerField(label=gettext_lazy("Batch size"), required=False)


@project_view(Role.ADMIN)
def trainings(request: ProjectRequest) -> HttpResponse:
    form = TrainingForm(posted_in(request), {"recipe": TAGGER})
    if form.is_valid():
        try:
            return redirect("training", request.project.name, _start(request, form.cleaned_data).pk)
        except Refusal as refusal:
            form.refusal = refusal
    context = {
        "recipes": [(f"{method} {base}".strip(), method, base) for method, base in _recipes()],
        "has_ml": extras.is_installed("ml"),
        "runs": Training.objects.filter(job__project=request.project)
        .select_related("job")
        .defer("curve")
        .order_by("-pk")[:SHOWN],
        "form": form,
    }
    return render(request, "experiments/trainings.html", context, status=form.http_status)


def _start(request: ProjectRequest, values: Values) -> Training:
    method, _gap, base = values["recipe"].partition(" ")
    if (method, base) not in _recipes():
        raise Refusal(_("Choose what to train."))
    chosen = {name: values[name] for name in ("epochs", "learning_rate", "batch_size") if values[name] is not None}
    limit = values["limit"] or 0
    run = training_jobs.start(request.project, request.user, values["name"], method, base, limit, **chosen)
    runner.resume(run.job)
    return run


@project_view(Role.LEAD)
def training(request: ProjectRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Training.objects.select_related("job"), pk=pk, job__project=request.project)
    stages = {
        "network": _("Fine-tuning: loss by step"),
        "tuning": _("Tagger, for tuning: loss by step"),
        "light": _("Tagger: loss by step"),
    }
    charts = [
        Chart(
            f"loss-{stage}",
            title,
            "lines",
            [str(point[0]) for point in points],
            [Series(title, [point[1] for point in points])],
            _("Loss"),
        )
        for stage, title in stages.items()
        if (points := run.curve.get(stage))
    ]
    context = {"run": run, "charts": charts, "usable": run.folder.exists() and run.job.state == run.job.State.DONE}
    return render(
        request,
        "experiments/curves.html" if "HX-Request" in request.headers else "experiments/training.html",
        context | job_card(run.job),
    )
