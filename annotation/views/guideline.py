"""The guideline and the labels, for all to read and for leads to edit."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import gate
from annotation.reviewing import examples, guideline_changes
from annotation.reviewing.guideline_changes import GuidelineChanges
from annotation.web.settings_forms import GuidelineForm
from corpus.accounts.access import ProjectRequest, always, project_view
from corpus.base.i18n import _
from corpus.models import Guideline, Role
from corpus.projects import guidelines
from corpus.web.params import whole_number


@project_view(Role.REVIEWER)
def guideline(request: ProjectRequest) -> HttpResponse:
    versions = request.project.guidelines.select_related("author").order_by("-version")
    number = whole_number(request.GET, "version")
    shown = (
        get_object_or_404(versions, version=number) if "version" in request.GET else guidelines.current(request.project)
    )
    context = {
        "changes": _changes(request, shown),
        "version": shown.version,
        "text": examples.for_reader(request.project, shown.text, request.user, request.role),
        "scheme": gate.scheme(request.project),
        "versions": versions.defer("text")[:50],
    }
    return render(request, "guideline/text.html" if request.htmx else "guideline/page.html", context)


def _changes(request: ProjectRequest, shown: Guideline) -> GuidelineChanges | None:
    """Since the version in the address, or else since the person last read it. Opening the newest is reading it."""
    project, user = request.project, request.user
    if "since" in request.GET:
        since = min(whole_number(request.GET, "since"), shown.version)
        return guideline_changes.between(project, user, request.role, since, shown)
    if "version" in request.GET:
        return None
    if changes := guideline_changes.unread(project, user, request.role, shown.version):
        guideline_changes.mark_read(project, user, shown.version)
    return changes


@require_POST
@project_view(Role.REVIEWER, while_archived=always)
def mark_read(request: ProjectRequest) -> HttpResponse:
    version = min(whole_number(request.POST, "version"), guidelines.version(request.project))
    guideline_changes.mark_read(request.project, request.user, version)
    return redirect(request.project)


@project_view(Role.LEAD)
def edit(request: ProjectRequest) -> HttpResponse:
    form = GuidelineForm(request)
    if form.save():
        messages.success(request, _("The guideline is at version {n}.", n=form.guideline.version))
        return redirect("guideline", request.project.name)
    text = form["text"].value()
    lines = examples.rendered(request.project, text)
    rows = [(marker.group(), lines.get(int(marker.group(1)))) for marker in examples.MARKER.finditer(text)]
    return render(request, "guideline/edit.html", {"form": form, "examples": rows}, status=form.http_status)
