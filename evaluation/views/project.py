"""The project's overview."""

from django.http import HttpResponse
from django.shortcuts import render

from annotation import progress
from annotation.discussion import open_flags
from corpus.access import ProjectRequest, project_view
from corpus.models import Role
from evaluation.experiments import studies
from evaluation.figures import OUTCOMES
from llm_jobs import ledger

FLAGS_SHOWN = 5


@project_view(Role.REVIEWER)
def overview(request: ProjectRequest) -> HttpResponse:
    project = request.project
    counts = progress.of_project(project)
    context = {
        "progress": counts,
        "studies": [one for one in studies.open_in(project) if studies.waits_for(one, request.user)],
        "open_flags": open_flags(project, request.user)[:FLAGS_SHOWN],
    }
    if request.role >= Role.LEAD:
        spend, finals = ledger.spend_of(project.calls.all()), counts.counts["final"]
        context |= {"summary": OUTCOMES.of(project, request.user)}
        context |= {"spend": spend, "per_final": spend.per(finals) if finals else None}
    return render(request, "projects/overview.html", context)
