"""What the Documents page's script asks while files and folders are dropped on it. The answers are JSON."""

from collections.abc import Callable
from dataclasses import asdict
from functools import wraps
from typing import Any, TypeVar

from django.core.exceptions import BadRequest
from django.http import HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.http import require_POST
from pydantic import TypeAdapter, ValidationError

from annotation.importing import dropped_files, storing
from annotation.models import Upload
from annotation.web import media_jobs
from corpus.accounts.access import ProjectRequest, View, project_view
from corpus.base.errors import Refusal
from corpus.formats.containers import storable_name
from corpus.models import Role
from corpus.projects import media
from corpus.web.params import whole_number

MAX_LIST_BYTES = 20 * 2**20
LISTED_FILES = TypeAdapter(list[dropped_files.Listed])
NAMES = TypeAdapter(list[str])

T = TypeVar("T")


def _json_view(answer: Callable[[ProjectRequest], dict[str, Any]]) -> View:
    @wraps(answer)
    def view(request: ProjectRequest) -> HttpResponse:
        try:
            return JsonResponse(answer(request))
        except Refusal as refusal:
            return JsonResponse({"error": str(refusal)}, status=refusal.http_status)

    return require_POST(project_view(Role.LEAD)(view))


@_json_view
def plan(request: ProjectRequest) -> dict[str, Any]:
    """Which of these files to send. It stores nothing."""
    return {"verdicts": [asdict(verdict) for verdict in dropped_files.plan(_posted_list(request, LISTED_FILES))]}


@_json_view
def receive(request: ProjectRequest) -> dict[str, Any]:
    """The first files come without an upload's id. The names come apart, since Django cuts a file's folders off."""
    names = _posted_list(request, NAMES)
    files = request.FILES.getlist("files")
    if not files or len(names) != len(files):
        raise BadRequest
    if "upload" in request.POST:
        upload = _upload(request)
    else:
        upload = Upload.objects.create(project=request.project, user=request.user, arriving=True)
    refused = dropped_files.receive(upload, list(zip(map(storable_name, names), files, strict=True)))
    return {"upload": upload.pk, "refused": list(refused.items())}


@_json_view
def finish(request: ProjectRequest) -> dict[str, Any]:
    """Answers with the page to go on to. With no names, it discards the upload."""
    names = [storable_name(name) for name in _posted_list(request, NAMES)]
    upload = _upload(request)
    finished = dropped_files.finish(upload, names)
    try:
        progress_url = media_jobs.start(request, finished.own_media, beside_texts=finished.has_texts)
    finally:
        media.remove(*finished.stored_names)
    if finished.has_texts:
        return {"next": reverse("preview", args=[request.project.name, upload.pk])}
    storing.discard_uploads(Upload.objects.filter(pk=upload.pk))
    return {"next": progress_url or reverse("documents", args=[request.project.name])}


def _upload(request: ProjectRequest) -> Upload:
    own = Upload.objects.filter(project=request.project, user=request.user)
    upload = own.filter(pk=whole_number(request.POST, "upload")).only("pk").first()
    if upload is None:
        raise dropped_files.UploadGone
    return upload


def _posted_list(request: ProjectRequest, adapter: TypeAdapter[T]) -> T:
    """It comes as a file, since thousands of paths are more than a form's fields may hold."""
    file = request.FILES.get("list")
    try:
        return adapter.validate_json(file.read(MAX_LIST_BYTES) if file else b"")
    except ValidationError as error:
        raise BadRequest from error
