"""A person's own figures, and what became of their answers."""

from datetime import UTC, datetime

from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from annotation.reviewing import feedback
from annotation.reviewing.feedback import Fate
from annotation.web import feedback_rows
from corpus.accounts.access import ProjectRequest, always, project_view
from corpus.models import Role
from evaluation.agreement import reviewer_stats
from evaluation.dashboards import home

PAGE_SIZE = 20


@require_safe
@project_view(Role.REVIEWER)
def own_work(request: ProjectRequest) -> HttpResponse:
    """The Overview of a large project asks for its part after it has loaded."""
    project, user = request.project, request.user
    if request.htmx:
        return render(request, "learning/own_record.html", {"record": home.record_of(project, user)})
    items = feedback.of_person(project, user)
    fate = request.GET.get("fate", "")
    fate = fate if fate in Fate.values else ""
    chosen = [item for item in items if fate in ("", item.fate)]
    page = Paginator(chosen, PAGE_SIZE).get_page(request.GET.get("page"))
    read_until = feedback.read_until(project, user)
    context = {
        "figures": reviewer_stats.of_person(project, user),
        "tally": home.tally(items, read_until),
        "fate": fate,
        "page": page,
        "rows": feedback_rows.rows_for(project, list(page), read_until),
    }
    return render(request, "learning/own_work.html", context)


@require_POST
@project_view(Role.REVIEWER, while_archived=always)
def mark_read(request: ProjectRequest) -> HttpResponse:
    """Up to the newest that the page had, so that what has come since stays new."""
    try:
        until = datetime.fromisoformat(request.POST.get("until", ""))
        until = min(until, timezone.now()).astimezone(UTC)
    except (ValueError, TypeError, OverflowError) as error:  # also a time without its zone, or out of range
        raise BadRequest from error
    feedback.mark_read(request.project, request.user, until)
    return redirect("own-work" if request.POST.get("then") == "own-work" else "overview", request.project.name)
