"""Starting a training run, and watching its loss."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from corpus import extras
from corpus.access import ProjectRequest, project_view
from corpus.language import _, excerpt
from corpus.models import Role
from corpus.refusal import Refusal
from corpus.views.fields import whole_number
from evaluation.charts import Chart, Series
from evaluation.models import Training
from evaluation.training import jobs as training_jobs
from evaluation.training.task import LORA, SEQ2SEQ, TAGGER
from llm_jobs import registry, runner
from llm_jobs.drafters import CAUSAL
from llm_jobs.views.jobs import job_card

SHOWN = 50
# A page loads no model that the operator has not added, other than these.
KNOWN_BASES = [
    (TAGGER, "google-bert/bert-base-chinese"),
    (LORA, "Qwen/Qwen2.5-7B-Instruct"),
    (LORA, "mistralai/Mistral-7B-Instruct-v0.2"),
    (SEQ2SEQ, "fnlp/bart-base-chinese"),
]


def _recipes() -> list[tuple[str, str]]:
    local = [s for s in registry.setups() if s.kind in registry.PRETRAINED and not (s.folder or s.trust_remote_code)]
    added = [(LORA if setup.kind == CAUSAL else SEQ2SEQ, setup.model) for setup in local]
    return list(dict.fromkeys([(TAGGER, ""), *KNOWN_BASES, *added]))


@project_view(Role.ADMIN)
def trainings(request: ProjectRequest) -> HttpResponse:
    error = None
    if request.method == "POST":
        try:
            return redirect("training", request.project.name, _start(request).pk)
        except Refusal as refusal:
            error = refusal
    context = {
        "recipes": _recipes(),
        "has_ml": extras.is_installed("ml"),
        "runs": Training.objects.filter(job__project=request.project)
        .select_related("job")
        .defer("curve")
        .order_by("-pk")[:SHOWN],
        "error": error,
    }
    return render(request, "experiments/trainings.html", context, status=400 if error else 200)


def _start(request: ProjectRequest) -> Training:
    fields = request.POST
    method, _gap, base = fields.get("recipe", "").partition(" ")
    if (method, base) not in _recipes():
        raise Refusal(_("Choose what to train."))
    chosen: dict[str, float] = {}
    for name, kind in (("epochs", float), ("learning_rate", float), ("batch_size", int)):
        try:
            chosen |= {name: kind(typed)} if (typed := fields.get(name, "").strip()) else {}
        except ValueError as error:
            raise Refusal(_("“{text}” is not a number.", text=excerpt(typed))) from error
    run = training_jobs.start(
        request.project,
        request.user,
        fields.get("name", "").strip(),
        method,
        base,
        whole_number(fields, "limit"),
        **chosen,
    )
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
