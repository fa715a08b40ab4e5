"""The project's overview, and its releases."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import FileResponse, Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header

from annotation import dump, progress
from annotation.discussion import open_flags
from annotation.models import SentenceState
from corpus.access import ProjectRequest, project_view
from corpus.commands import json_line
from corpus.models import Role
from corpus.refusal import Refusal
from evaluation import releases
from llm_jobs import ledger

FLAGS_SHOWN = 5
RELEASES_SHOWN = 50


@project_view(Role.REVIEWER)
def overview(request: ProjectRequest) -> HttpResponse:
    project = request.project
    counts = progress.progress_of(SentenceState.objects.of(project))
    context = {
        "progress": counts,
        "open_flags": open_flags(project, request.user)[:FLAGS_SHOWN],
    }
    if request.role >= Role.LEAD:
        spend, finals = ledger.spend_of(project.calls.all()), counts.counts["final"]
        context |= {"drafters": progress.by_drafter(project), "authors": progress.by_author(project)}
        context |= {"spend": spend, "per_final": spend.per(finals) if finals else None}
    return render(request, "projects/overview.html", context)


@project_view(Role.ADMIN)
def export(request: ProjectRequest) -> HttpResponse:
    project = request.project
    if request.method == "POST":
        try:
            releases.make_release(project, request.user)
        except Refusal as refusal:
            messages.error(request, str(refusal))
        return redirect("export", project.name)
    made = project.releases.filter(published=True).select_related("made_by").order_by("-pk")[:RELEASES_SHOWN]
    context = {
        "progress": progress.progress_of(SentenceState.objects.of(project)),
        "releases": [(release, releases.left_out(release), releases.quotes_sensitive(release)) for release in made],
    }
    return render(request, "export/page.html", context)


@project_view(Role.ADMIN)
def download(request: ProjectRequest, pk: int, file_name: str) -> FileResponse:
    release = get_object_or_404(request.project.releases, pk=pk, published=True)
    if file_name not in (file["name"] for file in release.files) or not (release.folder / file_name).is_file():
        raise Http404
    if releases.quotes_sensitive(release):
        raise PermissionDenied
    return FileResponse((release.folder / file_name).open("rb"), as_attachment=True)


@project_view(Role.ADMIN)
def download_dump(request: ProjectRequest) -> StreamingHttpResponse:
    response = StreamingHttpResponse(
        map(json_line, dump.rows(request.project, on_a_page=True)), content_type="application/jsonl"
    )
    response["Content-Disposition"] = content_disposition_header(True, f"{request.project.name}-dump.jsonl") or ""
    return response
