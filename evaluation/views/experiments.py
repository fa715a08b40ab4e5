"""Starting experiments, their results, and the sentences behind them."""

from functools import partial
from typing import Any

from django.conf import settings
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.text.context import DEFAULT_MODE
from corpus.text.records import Answer, AppliedLabel
from corpus.web.params import file_of, whole_number
from evaluation.experiments import planning, reports
from evaluation.experiments.designs import EXAMPLES, PRESETS, VARIED, Design
from evaluation.metrics.presenting import NAMES
from evaluation.models import Experiment
from evaluation.releases import labels, withholding
from llm_jobs.drafters import registry
from llm_jobs.drafters.config import SEQ2SEQ
from llm_jobs.engine import runner
from llm_jobs.models.jobs import DEFAULT_CONCURRENCY
from llm_jobs.web.job_cards import job_card

PAGE_SIZE = 50
LISTED = 6


@project_view(Role.LEAD)
def experiments(request: ProjectRequest) -> HttpResponse:
    project = request.project
    if request.method == "POST":
        return _start(request)
    made = Experiment.objects.filter(release__project=project).select_related("job", "release").defer("results")
    page = Paginator(made.prefetch_related("systems").order_by("-pk"), LISTED).get_page(request.GET.get("page"))
    drafters = registry.all_configs()
    releases = project.releases.filter(published=True, erased=False).order_by("-pk")[:PAGE_SIZE]
    context = {
        "page": page,
        "rows": [(one, PRESETS[one.preset][0]) for one in page],
        "releases": [release for release in releases if not withholding.reason(release)],
        "presets": [(key, *texts) for key, texts in PRESETS.items()],
        "drafters": drafters,
        "translators": [config for config in drafters if config.prompted or config.kind == SEQ2SEQ],
        "examples": EXAMPLES,
        "concurrency": DEFAULT_CONCURRENCY,
        "bleurt": settings.BLEURT,
    }
    return render(request, "experiments/list.html", context)


def _start(request: ProjectRequest) -> HttpResponse:
    """The form posts here through htmx, so that a refusal or an estimate leaves the chosen files in place."""
    fields = request.POST
    release = get_object_or_404(request.project.releases, pk=whole_number(fields, "release"), published=True)
    preset = fields.get("preset", "")
    design = Design(
        preset,
        fields.getlist("drafter"),
        [pair] if preset == "gain" and all(pair := [fields.get("tuned", ""), fields.get("base", "")]) else [],
        fields.get("side", ""),
        whole_number(fields, "sample"),
        whole_number(fields, "seed"),
        whole_number(fields, "shots"),
        examples=fields.get("examples", VARIED),
        context_mode=fields.get("context", DEFAULT_MODE),
        own_context="own_context" in fields,
        translator=fields.get("translator", "") if preset == "downstream" else "",
        bleurt=settings.BLEURT if "bleurt" in fields else "",
    )
    try:
        predictions, english = (list(map(file_of, request.FILES.getlist(name))) for name in ("predictions", "english"))
        planned = planning.plan(release, design, predictions, english[0] if english else None)
        if fields.get("action") == "estimate":
            return render(request, "experiments/estimate.html", {"estimate": planning.estimate(planned)})
        experiment = planning.start(planned, request.user, whole_number(fields, "concurrency", DEFAULT_CONCURRENCY))
    except Refusal as refusal:
        return render(request, "experiments/estimate.html", {"error": refusal}, status=400)
    runner.resume(experiment.job)
    return HttpResponse(headers={"HX-Redirect": reverse("experiment", args=[request.project.name, experiment.pk])})


def experiment_or_404(request: ProjectRequest, pk: int) -> Experiment:
    return get_object_or_404(
        Experiment.objects.select_related("job", "release"), pk=pk, release__project=request.project
    )


@project_view(Role.LEAD)
def experiment(request: ProjectRequest, pk: int) -> HttpResponse:
    found = experiment_or_404(request, pk)
    if request.method == "POST":
        Experiment.objects.filter(pk=pk).update(study_open=request.POST.get("study") == "open")
        return redirect("experiment", request.project.name, pk)
    context: dict[str, Any] = {
        "experiment": found,
        "title": PRESETS[found.preset][0],
        "withheld": withholding.reason(found.release),
    }
    if found.results is None:
        return render(request, "experiments/results.html", context | job_card(found.job))
    address = partial(reverse, "predictions", args=[request.project.name, pk])
    context["sections"] = list(reports.sections(found, lambda **query: address(query=query)))
    context["signatures"] = {key: own for key, own in found.results["overall"]["signatures"].items() if own}
    return render(request, "experiments/results.html", context)


@project_view(Role.LEAD)
def predictions(request: ProjectRequest, pk: int) -> HttpResponse:
    """Worst first."""
    found, query = experiment_or_404(request, pk), request.GET
    withholding.check(found.release)
    system = get_object_or_404(found.systems, pk=whole_number(query, "system"))
    ranked = system.predictions.order_by("rouge_l", "pk").values_list("pk", "item__labels")
    ids = [
        own
        for own, codes in ranked
        if ("label" not in query or query["label"] in (codes or ()))
        and ("count" not in query or (codes is not None and len(codes) == whole_number(query, "count")))
    ]
    page = Paginator(ids, PAGE_SIZE).get_page(query.get("page"))
    rows = system.predictions.filter(pk__in=list(page)).select_related("item").order_by("rouge_l", "pk")
    context = {
        "experiment": found,
        "title": PRESETS[found.preset][0],
        "system": system,
        "scheme": labels.scheme_of(found.release),
        "measure": NAMES["rouge_l"],
        "page": page,
        "rows": [(row, [(_("Reference"), _answer(row.item)), (system.name, _answer(row))]) for row in rows],
    }
    return render(request, "experiments/sentences.html", context)


def _answer(row: Any) -> Answer:
    return Answer(row.written_text, tuple(map(AppliedLabel, row.labels or ())), row.labels is not None)
