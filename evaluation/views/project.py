"""The project's Overview page, which is one thing for a lead and another for those who review."""

from datetime import timedelta
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from annotation import gate
from annotation.reviewing import guideline_changes
from annotation.reviewing.discussion import open_flags
from annotation.sentences import progress
from annotation.sentences.progress import Progress
from corpus.accounts.access import ProjectRequest, project_view
from corpus.models import Role
from corpus.projects import guidelines
from corpus.web.periods import browser_zone
from evaluation.dashboards import home
from evaluation.dashboards.figures import OVERVIEW
from evaluation.dashboards.overview import situation, steps, stuck
from evaluation.dashboards.overview.cards import Cards, corrections_table
from evaluation.experiments import studies
from evaluation.statistics.corrections import Corrections
from llm_jobs.drafting import drafting_job
from llm_jobs.models.jobs import AHEAD_KIND

FLAGS_SHOWN = 5
MOST_SENTENCES_TO_WAIT_FOR = 5_000  # in a larger project, a person's own record comes after the page
OUTDATED_AFTER = timedelta(minutes=15)  # a page with older figures loads itself again once there are new ones


@project_view(Role.REVIEWER)
def overview(request: ProjectRequest) -> HttpResponse:
    project = request.project
    project_progress = progress.of_project(project)
    context: dict[str, Any] = {
        "progress": project_progress,
    }
    if not project.archived:
        context["studies"] = [study for study in studies.open_in(project) if studies.waits_for(study, request.user)]
    if project_progress.counts["flagged"] or project_progress.counts["partial"]:
        flagged = gate.listable(open_flags(project, request.user), request.user, request.role)
        context["open_flags"] = flagged[:FLAGS_SHOWN]
    if request.role >= Role.LEAD:
        return render(request, "overview/lead.html", context | _for_a_lead(request, project_progress))
    if project_progress.total:
        if not project.archived:
            context["waiting"] = home.waiting_for(project, request.user, request.role)
        context["changes"] = guideline_changes.unread(project, request.user, request.role, guidelines.version(project))
        if project_progress.total <= MOST_SENTENCES_TO_WAIT_FOR:
            context["record"] = home.record_of(project, request.user)
    return render(request, "overview/reviewer.html", context)


@project_view(Role.LEAD)
def corrections(request: ProjectRequest) -> HttpResponse:
    """The points of the plot of changes to drafts, for whoever opens their table."""
    figures = OVERVIEW.of(request.project, request.user).value
    drafts = figures.drafts if figures else Corrections([], [])
    return render(request, "parts/table.html", {"table": corrections_table(drafts, browser_zone(request))})


def _for_a_lead(request: ProjectRequest, project_progress: Progress) -> dict[str, Any]:
    current = situation.of_project(request.project, request.user, request.role, project_progress)
    has_figures = project_progress.has_answers or current.facts.has_calls
    summary = OVERVIEW.of(request.project, request.user) if has_figures else None
    figures = summary.value if summary else None
    effort = figures.effort if figures else None
    now = timezone.now()
    measured_at = (summary and summary.stored and summary.stored.made_at) or now
    is_open = not request.project.archived
    return {
        "steps": steps.until_release(current) if is_open else None,
        "problems": stuck.problems(current, effort, measured_at) if is_open else [],
        "summary": summary,
        "is_outdated": figures and now - measured_at > OUTDATED_AFTER,
        "cards": figures and Cards(current, figures, measured_at, browser_zone(request)),
        "ahead": current.job_of(AHEAD_KIND),
        "is_drafting": current.is_running(drafting_job.KIND),
        "has_drafts_off": current.facts.has_drafts_off,
    }
