"""Starting experiments, their results, and the sentences behind them."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.text.context import DEFAULT_MODE
from corpus.text.records import Answer, AppliedLabel
from corpus.web.downloads import streamed_download
from corpus.web.params import from_upload, whole_number
from evaluation.experiments import planning, prediction_files, reports
from evaluation.experiments.designs import EXAMPLES, GUIDELINE, PRESETS, VARIED, Design, can_translate
from evaluation.metrics.rouge import ROUGE_L
from evaluation.models import Experiment, Item, Prediction
from evaluation.releases import labels, withholding
from llm_jobs.drafters import registry
from llm_jobs.engine import dispatching
from llm_jobs.models.jobs import DEFAULT_CONCURRENCY
from llm_jobs.web.forms import ADDITION_NAMES
from llm_jobs.web.job_cards import job_card

EXPERIMENTS_PER_PAGE = 6
SENTENCES_PER_PAGE = 50
LISTED_RELEASES = 50


@project_view(Role.LEAD)
def experiments(request: ProjectRequest) -> HttpResponse:
    if request.method == "POST":
        return _start(request)
    project = request.project
    earlier = Experiment.objects.filter(release__project=project).select_related("job", "release").defer("results")
    earlier = earlier.annotate(is_scored=Q(results__isnull=False))
    paginator = Paginator(earlier.prefetch_related("systems").order_by("-pk"), EXPERIMENTS_PER_PAGE)
    page = paginator.get_page(request.GET.get("page"))
    drafters = registry.all_configs()
    releases = project.releases.filter(published=True, erased=False).order_by("-pk")[:LISTED_RELEASES]
    context = {
        "page": page,
        "rows": [(experiment, PRESETS[experiment.preset].title) for experiment in page],
        "releases": [release for release in releases if not withholding.reason(release)],
        "has_releases": bool(releases),
        "presets": PRESETS,
        "drafters": drafters,
        "translators": [config for config in drafters if can_translate(config)],
        "examples": EXAMPLES,
        "switches": {**ADDITION_NAMES, GUIDELINE: _("The guideline")},
        "concurrency": DEFAULT_CONCURRENCY,
        "bleurt": settings.BLEURT,
    }
    return render(request, "experiments/list.html", context)


def _start(request: ProjectRequest) -> HttpResponse:
    """The form posts here through htmx, so that a refusal or an estimate leaves the chosen files in place."""
    fields = request.POST
    release = get_object_or_404(request.project.releases, pk=whole_number(fields, "release"), published=True)
    design = _design(fields)
    try:
        uploaded = [from_upload(upload) for upload in request.FILES.getlist("predictions")]
        english_files = [from_upload(upload) for upload in request.FILES.getlist("english")]
        plan = planning.plan(release, design, uploaded, english_files[0] if english_files else None)
        if fields.get("action") == "estimate":
            return render(request, "experiments/estimate.html", {"estimate": planning.estimate(plan)})
        experiment = planning.start(plan, request.user, whole_number(fields, "concurrency", DEFAULT_CONCURRENCY))
    except Refusal as refusal:
        return render(request, "experiments/estimate.html", {"error": refusal}, status=400)
    dispatching.resume(experiment.job)
    return HttpResponseClientRedirect(reverse("experiment", args=[request.project.name, experiment.pk]))


def _design(fields: QueryDict) -> Design:
    """The form also sends the hidden fields of the presets that are not chosen. They are ignored."""
    preset = fields.get("preset", "")
    pair = [fields.get("tuned", ""), fields.get("base", "")]
    return Design(
        preset=preset,
        drafters=fields.getlist("drafter"),
        pairs=[pair] if preset == "gain" and all(pair) else [],
        split=fields.get("side", ""),
        sample=whole_number(fields, "sample"),
        seed=whole_number(fields, "seed"),
        shots=whole_number(fields, "shots"),
        similar=whole_number(fields, "similar"),
        without=fields.getlist("without"),
        examples=fields.get("examples", VARIED),
        context_mode=fields.get("context", DEFAULT_MODE),
        own_context="own_context" in fields,
        translator=fields.get("translator", "") if preset == "downstream" else "",
        bleurt=settings.BLEURT if "bleurt" in fields else "",
    )


def _experiment_or_404(request: ProjectRequest, pk: int) -> Experiment:
    return get_object_or_404(
        Experiment.objects.select_related("job", "release"), pk=pk, release__project=request.project
    )


@project_view(Role.LEAD)
def experiment(request: ProjectRequest, pk: int) -> HttpResponse:
    """Its results, or its job until there are any. A post opens or closes its preference study."""
    experiment = _experiment_or_404(request, pk)
    if request.method == "POST":
        Experiment.objects.filter(pk=pk).update(study_open=request.POST.get("study") == "open")
        return redirect("experiment", request.project.name, pk)
    context: dict[str, Any] = {
        "experiment": experiment,
        "title": PRESETS[experiment.preset].title,
        "withheld": withholding.reason(experiment.release),
    }
    if experiment.results is None:
        return render(request, "experiments/results.html", context | job_card(experiment.job))

    def sentences_url(**query: Any) -> str:
        return reverse("predictions", args=[request.project.name, pk], query=query)

    signatures = experiment.results["overall"]["signatures"]
    context["sections"] = reports.sections(experiment, sentences_url)
    context["signatures"] = {key: signature for key, signature in signatures.items() if signature}
    return render(request, "experiments/results.html", context)


@project_view(Role.LEAD)
def predictions(request: ProjectRequest, pk: int) -> HttpResponse:
    """One system's outputs beside the references, the worst first."""
    experiment = _experiment_or_404(request, pk)
    withholding.require_not_withheld(experiment.release)
    system = get_object_or_404(experiment.systems, pk=whole_number(request.GET, "system"))
    worst_first = system.predictions.order_by("rouge_l", "pk")
    ids = [
        prediction_id
        for prediction_id, codes in worst_first.values_list("pk", "item__labels")
        if _is_in_slice(codes, request.GET)
    ]
    page = Paginator(ids, SENTENCES_PER_PAGE).get_page(request.GET.get("page"))
    all_judged = system.judges_every_label
    rows = [
        (prediction, [(_("Reference"), _answer(prediction.item), True), (system.name, _answer(prediction), all_judged)])
        for prediction in worst_first.filter(pk__in=list(page)).select_related("item")
    ]
    context = {
        "experiment": experiment,
        "title": PRESETS[experiment.preset].title,
        "system": system,
        "scheme": labels.scheme_of(experiment.release),
        "measure": ROUGE_L.title,
        "page": page,
        "rows": rows,
    }
    return render(request, "experiments/sentences.html", context)


@project_view(Role.LEAD)
def download(request: ProjectRequest, pk: int) -> HttpResponseBase:
    try:
        chunks = prediction_files.as_zip(_experiment_or_404(request, pk))
    except Conflict as refusal:
        messages.info(request, str(refusal))
        return redirect("experiment", request.project.name, pk)
    return streamed_download(chunks, "application/zip", f"{request.project.name}-experiment-{pk}.zip")


def _is_in_slice(codes: list[str] | None, query: QueryDict) -> bool:
    """Whether a reference's labels fit the query's `label` and `count`, where it has them."""
    if "label" in query and query["label"] not in (codes or ()):
        return False
    if "count" in query:
        return codes is not None and len(codes) == whole_number(query, "count")
    return True


def _answer(row: Item | Prediction) -> Answer:
    return Answer(row.written_text, tuple(map(AppliedLabel, row.labels or ())), labelled=row.labels is not None)
