"""Starting jobs, and watching them."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from annotation import gate
from annotation.models import Upload
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.text.context import DEFAULT_MODE
from corpus.web.params import whole_number, whole_numbers
from llm_jobs.drafters import providers, registry
from llm_jobs.drafting import trials
from llm_jobs.drafting.drafting_job import retry_failed
from llm_jobs.engine import jobs, runner
from llm_jobs.estimates import estimate
from llm_jobs.llm import budgets
from llm_jobs.models import Job
from llm_jobs.models.jobs import DEFAULT_CONCURRENCY, POSTED
from llm_jobs.web.job_cards import job_card

JOBS_SHOWN = 10


@project_view(Role.LEAD)
def drafting(request: ProjectRequest) -> HttpResponse:
    project = request.project
    newest_first = project.jobs.filter(kind__in=jobs.EXCLUSIVE).order_by("-pk")
    recent = list(newest_first.filter(Q(pk__in=newest_first[:JOBS_SHOWN]) | Q(state__in=jobs.UNFINISHED)))
    # An earlier job may have been resumed, so the one to show is the last that was at work.
    current = max(recent, key=lambda job: (job.running, job.leased_until), default=None)
    context = {
        "earlier": [job for job in recent if job != current],
        "drafters": (drafters := registry.all_configs()),
        "has_model": any(config.prompted for config in drafters),
        "concurrency": DEFAULT_CONCURRENCY,
        "documents": whole_numbers(request.GET, "document"),
        "has_sentences": gate.counted(project).exists(),
    }
    return render(request, "drafting/page.html", context | (job_card(current) if current else {}))


@project_view(Role.LEAD)
def estimate_job(request: ProjectRequest) -> HttpResponse:
    try:
        planned = _planned(request, request.GET)
        context: dict[str, Any] = {
            "planned": planned,
            "estimate": estimate(planned),
            "config": registry.find(planned.drafter),
        }
    except Refusal as refusal:
        return render(request, "drafting/estimate.html", {"error": refusal})
    llm_settings = budgets.settings_of(request.project)
    if llm_settings.budget is not None and context["config"].remote:
        left = max(llm_settings.budget - llm_settings.committed, 0)
        context |= {"left": budgets.money(left), "too_dear": (context["estimate"].cost or 0) > left}
    if (at_once := providers.calls_at_once(context["config"], planned.concurrency)) < planned.concurrency:
        context["at_once"] = at_once
    return render(request, "drafting/estimate.html", context | {"masking": request.project.masking})


@project_view(Role.LEAD)
def offer(request: ProjectRequest, pk: int) -> HttpResponse:
    """What an upload's report offers, where a language model is set up."""
    documents = get_object_or_404(Upload, pk=pk, project=request.project).documents()
    try:
        config = registry.find(prompted=True)
        segment, draft = (
            estimate(jobs.plan(request.project, kind, config.name, documents=documents))
            for kind in jobs.EXCLUSIVE[::-1]
        )
    except Refusal:
        return HttpResponse()
    cost = None if segment.cost is None or draft.cost is None else segment.cost + draft.cost
    context = {"upload": pk, "config": config, "segment": segment, "draft": draft, "price": budgets.money(cost)}
    return render(request, "drafting/offer.html", context | {"tokens": segment.tokens + draft.tokens})


@require_POST
@project_view(Role.LEAD)
def start(request: ProjectRequest) -> HttpResponse:
    try:
        if retried := whole_number(request.POST, "job"):
            run_here = request.project.jobs.filter(kind=Job.Kind.DRAFT).exclude(POSTED)
            job = retry_failed(get_object_or_404(run_here, pk=retried), request.user)
        else:
            job = jobs.start(_planned(request, request.POST))
        if job:
            runner.dispatch(job.pk)
        else:
            messages.info(request, _("There is nothing to do."))
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("drafting", request.project.name)


def _planned(request: ProjectRequest, fields: QueryDict) -> Job:
    task = fields.get("task", Job.Scope.MISSING)
    if task not in (*Job.Scope.values, "segment", "segment-then-draft"):
        raise BadRequest
    segments = task.startswith("segment")
    documents = None
    if upload := whole_number(fields, "upload"):
        documents = get_object_or_404(Upload, pk=upload, project=request.project).documents()
    elif "document" in fields:
        documents = whole_numbers(fields, "document")
    return jobs.plan(
        request.project,
        Job.Kind.SEGMENT if segments else Job.Kind.DRAFT,
        fields.get("drafter"),
        scope=Job.Scope.MISSING if segments else task,
        then_draft=task == "segment-then-draft",
        documents=documents,
        context_mode=fields.get("context", DEFAULT_MODE),
        concurrency=whole_number(fields, "concurrency", DEFAULT_CONCURRENCY),
        started_by=request.user,
    )


@project_view(Role.LEAD)
def progress(request: ProjectRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(request.project.jobs, pk=pk)
    return render(request, "drafting/job.html", job_card(job)) if job.running else HttpResponseClientRefresh()


@project_view(Role.LEAD)
def end(request: ProjectRequest, pk: int) -> HttpResponse:
    """Has the page that waits for the job load again, once it has ended."""
    running = request.project.jobs.filter(pk=pk, state=Job.State.RUNNING).exists()
    return HttpResponse(status=204) if running else HttpResponseClientRefresh()


@require_POST
@project_view(Role.LEAD)
def steer(request: ProjectRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(jobs.steerable(request.project, request.role), pk=pk)
    try:
        if (action := request.POST.get("action", "")) not in runner.STEERING:
            raise BadRequest
        runner.STEERING[action](job)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    if job.kind == Job.Kind.RELEASE:
        return redirect("export", request.project.name)
    if job.kind not in jobs.EXCLUSIVE:  # each of the other kinds has a page of that name
        return redirect(job.kind, request.project.name, pk)
    return redirect("drafting", request.project.name)


@require_POST
@project_view(Role.LEAD)
def test_drafter(request: ProjectRequest) -> HttpResponse:
    try:
        result = {"success": trials.test_connection(registry.find(request.POST.get("drafter"), prompted=True))}
    except Refusal as refusal:
        result = {"error": str(refusal)}
    return render(request, "drafting/tested.html", result)
