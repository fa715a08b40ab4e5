"""Starting a drafting job, and watching it."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from annotation import drafts
from annotation.models import SentenceState, Status
from corpus.access import ProjectRequest, project_view
from corpus.language import _
from corpus.models import Role
from corpus.refusal import Refusal
from llm_jobs import jobs, registry, runner

FAILURES_SHOWN = 50


@project_view(Role.LEAD)
def drafting(request: ProjectRequest) -> HttpResponse:
    project = request.project
    recent = list(project.jobs.select_related("started_by").order_by("-pk")[:10])
    failures = SentenceState.objects.of(project).filter(status=Status.OPEN).exclude(draft_failure="")
    context = {
        "job": recent[0] if recent else None,
        "earlier": recent[1:],
        "drafters": registry.choices(),
        "undrafted": drafts.wanting(project).count(),
        "redraftable": drafts.wanting(project, again=True).count(),
        "failures": failures.select_related("sentence__document").in_order()[:FAILURES_SHOWN],
        "failed": failures.count(),
    }
    return render(request, "drafting/page.html", context)


@require_POST
@project_view(Role.LEAD)
def start(request: ProjectRequest) -> HttpResponse:
    worker = jobs.new_worker()
    try:
        job = jobs.start(
            request.project,
            request.POST.get("drafter"),
            again="again" in request.POST,
            user=request.user,
            worker=worker,
        )
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        if job:
            runner.launch(job, worker)
        else:
            messages.info(request, _("There is nothing to draft."))
    return redirect("drafting", request.project.name)


@project_view(Role.LEAD)
def progress(request: ProjectRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(request.project.jobs, pk=pk)
    return render(request, "drafting/job.html", {"job": job}) if job.running else HttpResponseClientRefresh()


@require_POST
@project_view(Role.LEAD)
def cancel(request: ProjectRequest, pk: int) -> HttpResponse:
    jobs.cancel(get_object_or_404(request.project.jobs, pk=pk))
    return redirect("drafting", request.project.name)
