"""Starting jobs, and watching them."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import Q
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh, trigger_client_event

from annotation import gate
from annotation.models import Upload
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.text.context import DEFAULT_MODE
from corpus.web.params import whole_number, whole_numbers
from llm_jobs import segmenting
from llm_jobs.drafters import providers, registry
from llm_jobs.drafting import ahead_job, connection_test, drafting_job, topics_job
from llm_jobs.engine import dispatching, jobs
from llm_jobs.engine.estimates import Estimate
from llm_jobs.engine.kinds import JobKind, JobTask, drafting_page_kinds, kind_named
from llm_jobs.llm import budgets
from llm_jobs.models import Job
from llm_jobs.models.jobs import AHEAD_KIND, DEFAULT_CONCURRENCY
from llm_jobs.web.job_cards import controllable_job_or_404, job_card

JOBS_SHOWN = 10


@project_view(Role.LEAD)
def drafting(request: ProjectRequest) -> HttpResponse:
    project = request.project
    kinds = {kind.name: kind for kind in drafting_page_kinds()}
    newest_first = project.jobs.filter(kind__in=kinds).order_by("-pk")
    recent = list(newest_first.filter(Q(pk__in=newest_first[:JOBS_SHOWN]) | Q(state__in=jobs.UNFINISHED)))
    # Drafting ahead stays on beside other jobs, so it has a card of its own.
    ahead = ahead_job.unfinished(project)
    recent = [job for job in recent if job != ahead]
    documents = whole_numbers(request.GET, "document")
    offers_ahead = not documents and not (ahead and ahead.running)
    # An earlier job may have been resumed, so the one to show is the last that was at work.
    current = max(recent, key=lambda job: (job.running, job.leased_until), default=None)
    drafters = registry.all_configs()
    context = {
        "earlier": [
            (job, kinds[job.kind].title, kinds[job.kind].progress_text(job)) for job in recent if job != current
        ],
        "tasks": _offered_tasks(kind for kind in kinds.values() if offers_ahead or not kind.standing),
        "ahead_card": ahead and render_to_string("drafting/job.html", job_card(ahead), request),
        "runs_ahead": offers_ahead and ahead_job.default_runs(project),
        "most_runs_ahead": ahead_job.MOST_RUNS,
        "drafters": [(config, registry.description_of(config)) for config in drafters],
        "has_model": any(config.prompted for config in drafters),
        "concurrency": DEFAULT_CONCURRENCY,
        "documents": documents,
        "has_sentences": gate.counted(project).exists(),
    }
    if current:
        context |= job_card(current)
    # After "Segment and draft", the card is the drafting job's.
    if earlier_segmenting := [job.pk for job in recent if job.kind == segmenting.KIND and job != current]:
        context["earlier_fixes"] = segmenting.waiting_fixes(project, earlier_segmenting)
    return render(request, "drafting/page.html", context)


def _offered_tasks(kinds: Iterable[JobKind]) -> list[tuple[JobTask, bool]]:
    """Each with whether it uses a drafter. One that needs a language model is left out while none is set up."""
    tasks = []
    for kind in kinds:
        with suppress(Refusal):
            uses_drafter = kind.choose_drafter(None) is not None
            tasks += [(task, uses_drafter) for task in kind.tasks() if task.listed]
    return tasks


@project_view(Role.LEAD)
def estimate_job(request: ProjectRequest) -> HttpResponse:
    try:
        planned = _planned(request, request.GET)
        kind = kind_named(planned.kind)
        estimate = kind.estimate(planned)
        note = kind.estimate_note(planned)
        config = registry.find(planned.drafter) if planned.drafter else None
    except Refusal as refusal:
        return render(request, "drafting/estimate.html", {"error": refusal})
    context: dict[str, Any] = {
        "estimate": estimate,
        "size": kind.size_text(estimate.count),
        "note": note,
        "standing": kind.standing,
        "start_label": kind.start_label(),
        "config": config,
        "masking": request.project.masking,
    }
    llm_settings = budgets.settings_of(request.project)
    if config and config.remote and llm_settings.budget is not None:
        budget_left = max(llm_settings.budget - llm_settings.committed, 0)
        context["left"] = budgets.money(budget_left)
        context["over_budget"] = (estimate.cost or 0) > budget_left
    if config and (at_once := providers.calls_at_once(config, planned.concurrency)) < planned.concurrency:
        context["at_once"] = at_once
    return render(request, "drafting/estimate.html", context)


@project_view(Role.LEAD)
def offer(request: ProjectRequest, pk: int) -> HttpResponse:
    """On an upload's report, the offer to segment and draft its documents. Empty if no language model is set up."""
    documents = get_object_or_404(Upload, pk=pk, project=request.project).documents()

    def estimate(kind: str, drafter: str) -> Estimate:
        return kind_named(kind).estimate(jobs.plan(request.project, kind, drafter, documents=documents))

    try:
        config = registry.find(prompted=True)
        segment = estimate(segmenting.KIND, config.name)
        draft = estimate(drafting_job.KIND, config.name)
    except Refusal:
        return HttpResponse()
    cost = None if segment.cost is None or draft.cost is None else segment.cost + draft.cost
    context = {
        "upload": pk,
        "config": config,
        "segment": segment,
        "draft": draft,
        "price": budgets.money(cost),
        "tokens": segment.tokens + draft.tokens,
    }
    return render(request, "drafting/offer.html", context)


@require_POST
@project_view(Role.LEAD)
def start(request: ProjectRequest) -> HttpResponse:
    try:
        if retried_id := whole_number(request.POST, "job"):
            retried = get_object_or_404(drafting_job.jobs_run_here(request.project), pk=retried_id)
            if retried == ahead_job.unfinished(request.project):
                job: Job | None = ahead_job.retry_failed(retried)
            else:
                job = drafting_job.retry_failed(retried, request.user)
        else:
            job = jobs.start(_planned(request, request.POST))
        if job:
            dispatching.dispatch(job.pk)
        else:
            messages.info(request, _("There is nothing to do."))
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("topics" if request.POST.get("task") == topics_job.KIND else "drafting", request.project.name)


def _planned(request: ProjectRequest, fields: QueryDict) -> Job:
    kind, task = _find_task(fields.get("task", "missing"))
    documents = None
    if upload_id := whole_number(fields, "upload"):
        documents = get_object_or_404(Upload, pk=upload_id, project=request.project).documents()
    elif "document" in fields:
        documents = whole_numbers(fields, "document")
    details: dict[str, Any] = {}
    if kind.name == AHEAD_KIND and fields.get("runs_ahead"):
        details[ahead_job.RUNS_AHEAD] = whole_number(fields, "runs_ahead")
    if kind.name == topics_job.KIND:
        details = topics_job.details_for(fields.get("topics", ""))
    return jobs.plan(
        request.project,
        kind.name,
        fields.get("drafter"),
        documents=documents,
        context_mode=fields.get("context", DEFAULT_MODE),
        concurrency=whole_number(fields, "concurrency", DEFAULT_CONCURRENCY),
        started_by=request.user,
        details=details,
        **task.job_fields,
    )


def _find_task(name: str) -> tuple[JobKind, JobTask]:
    for kind in drafting_page_kinds():
        for task in kind.tasks():
            if task.name == name:
                return kind, task
    raise BadRequest


@project_view(Role.LEAD)
def progress(request: ProjectRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(request.project.jobs, pk=pk)
    was_finishing = "finishing" in request.GET
    if job.running or (was_finishing and job.finishing):
        return render(request, "drafting/job.html", job_card(job))
    kind = kind_named(job.kind)
    if (was_finishing and kind.on_drafting_page) or not kind.reloads_its_page:
        # The lead may be filling in the form for a new job, so only the card and the estimate change.
        return trigger_client_event(render(request, "drafting/job.html", job_card(job)), "job-finished")
    return HttpResponseClientRefresh()


@project_view(Role.LEAD)
def end(request: ProjectRequest, pk: int) -> HttpResponse:
    """Has the page that waits for the job load again, once it has ended."""
    running = request.project.jobs.filter(pk=pk, state=Job.State.RUNNING).exists()
    return HttpResponse(status=204) if running else HttpResponseClientRefresh()


@require_POST
@project_view(Role.LEAD)
def control(request: ProjectRequest, pk: int) -> HttpResponse:
    """Pauses, resumes or cancels a job."""
    job = controllable_job_or_404(request.project, request.role, pk)
    action = dispatching.ACTIONS.get(request.POST.get("action", ""))
    if action is None:
        raise BadRequest
    try:
        action(job)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect(kind_named(job.kind).page_url(job))


@require_POST
@project_view(Role.LEAD)
def test_drafter(request: ProjectRequest) -> HttpResponse:
    try:
        result = {"success": connection_test.draft_sample(registry.find(request.POST.get("drafter"), prompted=True))}
    except Refusal as refusal:
        result = {"error": str(refusal)}
    return render(request, "drafting/tested.html", result)
