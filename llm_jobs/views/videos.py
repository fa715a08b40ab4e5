"""Uploads, a video's page from its band to its import, and a document's recording."""

from dataclasses import asdict
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from annotation.importing import pipeline
from annotation.web import staging
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.containers import storable
from corpus.models import Document, Role
from corpus.projects import media
from corpus.text.segmentation import segment
from llm_jobs.engine import runner
from llm_jobs.models import Job, Video
from llm_jobs.video import recordings, video_job
from llm_jobs.video.area import Area
from llm_jobs.web.job_cards import job_card

SIDES = ("top", "bottom", "left", "right")


@require_POST
@project_view(Role.LEAD)
def upload(request: ProjectRequest) -> HttpResponse:
    project, files = request.project, request.FILES.getlist("files")
    if not files:
        messages.error(request, _("Choose at least one file."))
    added = []
    for file in (file for file in files if media.is_video(str(file.name))):
        try:
            added.append(video_job.add(project, request.user, storable(str(file.name)), file.chunks()))
            runner.dispatch(added[-1].pk)
        except Refusal as refusal:
            messages.error(request, f"{storable(str(file.name))}: {refusal}")
    if others := [file for file in files if not media.is_video(str(file.name))]:
        if added:
            messages.info(request, _("The videos are being read. You find them under Videos."))
        return staging.stage(request, others)
    if len(added) == 1:
        return redirect("video", project.name, added[0].pk)
    return redirect("videos" if added else "documents", project.name)


def _listed(request: ProjectRequest) -> QuerySet[Video]:
    counts = {"read": Count("lines"), "checked": Count("lines", filter=Q(lines__checked_by__isnull=False))}
    return request.project.videos.defer("frame").select_related("job").annotate(**counts)


@project_view(Role.LEAD)
def listing(request: ProjectRequest) -> HttpResponse:
    ready = request.project.videos.filter(document=None, job__state=Job.State.DONE).order_by("pk")
    if request.method == "POST":
        for one in ready.defer("frame"):
            _publish(request, one)
        return redirect("videos", request.project.name)
    rows = list(_listed(request).order_by("-pk"))
    context = {"videos": rows, "ready": ready.count(), "running": any(one.job.running for one in rows)}
    return render(request, "videos/list.html", context)


@project_view(Role.LEAD)
def video(request: ProjectRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(_listed(request), pk=pk)
    if request.method == "POST":
        try:
            return _act(request, found)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return redirect("video", request.project.name, pk)
    if request.GET.get("waiting") and found.job.running and not found.band:
        return HttpResponse(status=204)
    area = found.area or (found.band and found.band["area"]) or asdict(Area(0.75))
    names = (_("Top"), _("Bottom"), _("Left"), _("Right"))
    context: dict[str, Any] = {
        "video": found,
        "sides": [(side, name, f"{100 * area[side]:.1f}") for side, name in zip(SIDES, names, strict=True)],
        "has_frame": Video.objects.filter(pk=pk).exclude(frame=b"").exists(),
    }
    if found.job.state == Job.State.DONE and found.lines.exclude(text="").exists():
        context["sentences"] = segment(video_job.transcript(found).records)
    return render(request, "videos/video.html", context | job_card(found.job))


def _act(request: ProjectRequest, found: Video) -> HttpResponse:
    match action := request.POST.get("action"):
        case "discard":
            video_job.discard(found)
            return redirect("videos", request.project.name)
        case "import":
            _publish(request, found)
        case "band" | "find":
            typed = ":".join(request.POST.get(side, "") for side in SIDES)
            video_job.read_again(found, Area.parse(typed) if action == "band" else None)
            runner.dispatch(found.pk)
        case _other:
            raise BadRequest
    return redirect("video", request.project.name, found.pk)


def _publish(request: ProjectRequest, found: Video) -> None:
    try:
        report = video_job.publish(found, request.user)
    except Refusal as refusal:
        report = pipeline.Report(found.name, pipeline.FAILED, str(refusal))
    if report.status == pipeline.NEW:
        messages.success(request, _("{name} is imported. Sentences: {n}.", name=found.name, n=report.sentences))
        for note in report.notes:
            messages.info(request, note)
    else:
        messages.error(request, f"{found.name}: {report.message}")


@require_safe
@project_view(Role.LEAD)
def frame(request: ProjectRequest, pk: int) -> HttpResponse:
    waiting = get_object_or_404(request.project.videos, pk=pk, document=None)
    return HttpResponse(bytes(waiting.frame), content_type="image/jpeg")


@require_POST
@project_view(Role.LEAD)
def attach(request: ProjectRequest, pk: int) -> HttpResponse:
    document = get_object_or_404(Document.objects.of(request.project), pk=pk)
    try:
        if "detach" in request.POST:
            recordings.detach(document)
        elif files := request.FILES.getlist("recording"):
            recordings.attach(document, storable(str(files[0].name)), files[0].chunks())
        else:
            raise Refusal(_("Choose at least one file."))
        messages.success(request, _("Saved"))
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("document", request.project.name, pk)
