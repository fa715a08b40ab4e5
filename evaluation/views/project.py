"""The project's Overview page."""

from django.http import HttpResponse
from django.shortcuts import render

from annotation import gate
from annotation.reviewing import entry_requirement, guideline_changes
from annotation.reviewing.discussion import open_flags
from annotation.sentences import progress
from corpus.accounts.access import ProjectRequest, project_view
from corpus.models import Role
from corpus.projects import guidelines
from evaluation.dashboards import home
from evaluation.dashboards.figures import CORRECTIONS, OUTCOMES
from evaluation.experiments import studies
from llm_jobs.drafting import ahead_job
from llm_jobs.llm import budgets

FLAGS_SHOWN = 5
MOST_SENTENCES_TO_WAIT_FOR = 5_000  # in a larger project, a person's own record comes after the page


@project_view(Role.REVIEWER)
def overview(request: ProjectRequest) -> HttpResponse:
    project = request.project
    project_progress = progress.of_project(project)
    context = {
        "progress": project_progress,
        "studies": [study for study in studies.open_in(project) if studies.waits_for(study, request.user)],
        "open_flags": gate.listable(open_flags(project, request.user), request.user, request.role)[:FLAGS_SHOWN],
    }
    if request.role >= Role.LEAD:
        spend = budgets.spend_of(project.calls.all())
        finals = project_progress.counts["final"]
        context |= {
            "summary": OUTCOMES.of(project, request.user),
            "corrections": CORRECTIONS.of(project, request.user),
            "ahead": ahead_job.unfinished(project),
            "spend": spend,
            "per_final": spend.per(finals) if finals else None,
            "held_back": entry_requirement.candidates(project, only_held_back=True),
        }
    elif project_progress.total:
        context["waiting"] = home.waiting_for(project, request.user, request.role)
        context["changes"] = guideline_changes.unread(project, request.user, request.role, guidelines.version(project))
        if project_progress.total <= MOST_SENTENCES_TO_WAIT_FOR:
            context["record"] = home.record_of(project, request.user)
    return render(request, "projects/overview.html", context)
