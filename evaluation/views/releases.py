"""Making releases, and downloading them."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.http import content_disposition_header

from annotation.sentences import dump, progress
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.json_values import json_line
from corpus.models import Role
from corpus.web.params import whole_number
from evaluation.models import Release
from evaluation.releases import folders, release_job, reports, withholding
from evaluation.releases.contents import Options
from evaluation.releases.making import ReleaseRequest
from evaluation.releases.writers import DEFAULT_FORMAT, FORMATS
from llm_jobs.models import Job
from llm_jobs.web.job_cards import job_card

PAGE_SIZE = 10
DOCUMENTS_SHOWN = 6


@project_view(Role.ADMIN)
def export(request: ProjectRequest) -> HttpResponse:
    project, error = request.project, None
    if request.method == "POST":
        try:
            _make(request)
        except Refusal as refusal:
            error = refusal
        else:
            return redirect("export", project.name)
    made = project.releases.filter(published=True).select_related("made_by").order_by("-pk")
    page = Paginator(made, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "progress": progress.of_project(project),
        "formats": [(key, writer.title) for key, writer in FORMATS.items()],
        "chosen": request.POST.getlist("format") or (page[0].options["formats"] if page else [DEFAULT_FORMAT]),
        "switches": [
            ("afresh", _("Split afresh"), _("Documents forget their sides, so what was test may now be train.")),
            (
                "by_sentence",
                _("Split by sentence, as the papers do"),
                _("Contexts then quote the test sentences. The release reports how many."),
            ),
            ("keep_personal", _("Keep personal data"), _("Numbers, names and addresses stay in the text.")),
            ("real_names", _("Keep reviewers' usernames"), _("Otherwise the full format gives them pseudonyms.")),
        ],
        "page": page,
        "releases": list(map(_shown, page)),
        "error": error,
    }
    return render(request, "export/page.html", context | _last_job(request), status=error.http_status if error else 200)


def _make(request: ProjectRequest) -> None:
    fields, began = request.POST, timezone.now()

    switches = {key: key in fields for key in ("by_sentence", "keep_personal", "real_names")}
    options = Options(fields.getlist("format"), veil=True, **switches)
    seed = whole_number(fields, "seed", -1) if fields.get("seed", "").strip() else None
    order = ReleaseRequest(options, fields.get("name", ""), fields.get("ratio", ""), seed, "afresh" in fields)
    made = release_job.request(request.project, request.user, order)
    if isinstance(made, Release) and made.created_at < began:
        messages.info(request, _("Nothing has changed since release {name}.", name=made.name))


def _last_job(request: ProjectRequest) -> dict[str, Any]:
    """Until it has ended well; and then, if it found nothing to add."""
    job = request.project.jobs.filter(kind=Job.Kind.RELEASE).order_by("pk").last()
    if job and (job.running or job.resumable):
        return job_card(job) | {"chosen": job.details["order"]["options"]["formats"]}
    made = request.project.releases.filter(pk=job.details.get("release")).first() if job else None
    return {"unchanged": made} if job and made and made.created_at < job.created_at else {}


def _shown(release: Release) -> dict[str, Any]:
    if withheld := withholding.reason(release, on_a_page=True):
        return {"release": release, "withheld": withheld}
    nested = [file for file in release.files if "/" in file["name"]]
    files = [file for file in release.files if "/" not in file["name"] or len(nested) <= DOCUMENTS_SHOWN]
    return {
        "release": release,
        "files": files,
        "more": len(release.files) - len(files),
        "leaks": list(reports.leaks(release)),
        "personal": reports.personal_data(release),
        "warnings": list(reports.warnings(release)),
        "left_out": reports.left_out(release),
    }


@project_view(Role.ADMIN)
def download(request: ProjectRequest, pk: int, file_name: str = "") -> HttpResponseBase:
    """One file, or with no name the zip of them all."""
    release = get_object_or_404(request.project.releases, pk=pk, published=True)
    withholding.check(release, on_a_page=True)
    withholding.note_download(release, request.user)
    file = next((file for file in release.files if file["name"] == file_name), None)
    if file_name and file is None:
        raise Http404
    try:
        path = folders.checked_path(release, file) if file else folders.zipped(release)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("export", request.project.name)
    name = path.name if file else f"{request.project.name}-{release.name}.zip"
    return FileResponse(path.open("rb"), as_attachment=True, filename=name)


@project_view(Role.ADMIN)
def download_dump(request: ProjectRequest) -> StreamingHttpResponse:
    response = StreamingHttpResponse(
        map(json_line, dump.rows(request.project, request.user)), content_type="application/jsonl"
    )
    response["Content-Disposition"] = content_disposition_header(True, f"{request.project.name}-dump.jsonl") or ""
    return response
