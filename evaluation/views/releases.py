"""The Releases page: making releases, and downloading them."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase, QueryDict, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import ngettext

from annotation.sentences import dump, progress
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.datasets.json_values import json_line
from corpus.models import Project, Role
from corpus.text.splits import split_name
from corpus.web.downloads import streamed_download
from corpus.web.params import whole_number
from evaluation.models import Release
from evaluation.models.releases import CARD_FILES
from evaluation.releases import folders, release_job, reports, withholding
from evaluation.releases.changes import finding, wording
from evaluation.releases.contents import ReleaseOptions
from evaluation.releases.publishing import ReleaseRequest
from evaluation.releases.writers import DEFAULT_FORMAT, FORMATS
from llm_jobs.web.job_cards import job_card

PAGE_SIZE = 10
MAX_DOCUMENT_FILES_SHOWN = 6
MAX_SENTENCES_CHECKED_UNASKED = 2_000  # for changes since the latest release


@project_view(Role.ADMIN)
def export(request: ProjectRequest) -> HttpResponse:
    project = request.project
    error = None
    if request.method == "POST":
        try:
            _make_release(request)
        except Refusal as refusal:
            error = refusal
        else:
            return redirect("export", project.name)
    releases = project.releases.filter(published=True).select_related("made_by").order_by("-pk")
    page = Paginator(releases, PAGE_SIZE).get_page(request.GET.get("page"))
    last_options = ReleaseOptions.from_json(page[0].options) if page else ReleaseOptions([DEFAULT_FORMAT])
    project_progress = progress.of_project(project)
    context = {
        "progress": project_progress,
        "formats": [(name, writer.title) for name, writer in FORMATS.items()],
        **_shown_options(replace(last_options, clips=False)),  # voices go out only when that is asked for each time
        "switches": _switches(),
        "page": page,
        "release_cards": _release_cards(project, list(page)),
        "checks_pending_changes": project_progress.total <= MAX_SENTENCES_CHECKED_UNASKED,
        "error": error,
        **_last_job_context(project),
    }
    if error:
        context |= _shown_options(_read_form(request.POST).options)
    return render(request, "export/page.html", context, status=error.http_status if error else 200)


@project_view(Role.ADMIN)
def download(request: ProjectRequest, pk: int, file_name: str = "") -> HttpResponseBase:
    """One file, or with no name the zip of them all. That has the clips, unless the query says `clips=no`."""
    release = get_object_or_404(request.project.releases, pk=pk, published=True)
    withholding.require_not_withheld(release, on_a_page=True)
    withholding.note_download(release, request.user)
    try:
        return (
            _file_response(release, file_name)
            if file_name
            else _zip_response(release, request.GET.get("clips") != "no")
        )
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect("export", request.project.name)


@project_view(Role.ADMIN)
def download_dump(request: ProjectRequest) -> StreamingHttpResponse:
    lines = map(json_line, dump.rows(request.project, request.user))
    return streamed_download(lines, "application/jsonl", f"{request.project.name}-dump.jsonl")


def _file_response(release: Release, name: str) -> FileResponse:
    file = folders.find_file(release, name)
    if file is None:
        raise Http404
    return FileResponse(folders.verified_path(release, file).open("rb"), as_attachment=True)


def _zip_response(release: Release, with_clips: bool) -> StreamingHttpResponse:
    stem = f"{release.project.name}-{release.name}"
    if ReleaseOptions.from_json(release.options).clips:
        if with_clips:
            return streamed_download(folders.zip_with_clips(release), "application/zip", f"{stem}.zip")
        stem += "-text"
    return FileResponse(folders.zip_path(release).open("rb"), as_attachment=True, filename=f"{stem}.zip")


def _shown_options(options: ReleaseOptions) -> dict[str, Any]:
    return {"chosen_formats": options.formats, "subject_only": options.subject_only, "clips": options.clips}


def _switches() -> list[tuple[str, str, str]]:
    """The form's checkboxes, each with its field name, its title and what it does."""
    return [
        ("afresh", _("Split afresh"), _("Documents are assigned to splits again, so test data may move to train.")),
        (
            "by_sentence",
            _("Split by sentence, as the papers do"),
            _("Contexts then quote the test sentences. The release reports how many."),
        ),
        ("keep_personal", _("Keep personal data"), _("Numbers, names and addresses stay in the text.")),
        ("real_names", _("Keep reviewers' usernames"), _("Otherwise the full format gives them pseudonyms.")),
    ]


def _make_release(request: ProjectRequest) -> None:
    started_at = timezone.now()
    result = release_job.request(request.project, request.user, _read_form(request.POST))
    if isinstance(result, Release) and result.created_at < started_at:
        messages.info(request, _("Nothing has changed since release {name}.", name=result.name))


def _read_form(form: QueryDict) -> ReleaseRequest:
    options = ReleaseOptions(
        formats=form.getlist("format"),
        by_sentence="by_sentence" in form,
        keep_personal="keep_personal" in form,
        real_names="real_names" in form,
        hide_peers=True,
        subject_only="subject_only" in form,
        clips="clips" in form,
    )
    seed = None
    if _edited(form, "seed"):
        seed = whole_number(form, "seed", -1)  # what is no number becomes -1, which is refused as out of range
    return ReleaseRequest(
        options, name=form.get("name", ""), ratio=_edited(form, "ratio"), seed=seed, afresh="afresh" in form
    )


def _edited(form: QueryDict, name: str) -> str:
    """Empty if the field is as the page showed it, so that an older tab does not undo a newer ratio or seed."""
    text = form.get(name, "").strip()
    return "" if text == form.get(f"shown_{name}") else text


def _last_job_context(project: Project) -> dict[str, Any]:
    """The last release job while it can still go on; or else the earlier release that it found unchanged."""
    job = project.jobs.filter(kind=release_job.KIND).order_by("pk").last()
    if job is None:
        return {}
    if job.running or job.resumable:
        options = ReleaseRequest.from_json(job.details["order"]).options
        return job_card(job) | _shown_options(options)
    release = project.releases.filter(pk=job.details.get("release")).first()
    if release and release.created_at < job.created_at:
        return {"unchanged_release": release}
    return {}


def _release_cards(project: Project, releases: list[Release]) -> list[dict[str, Any]]:
    rows = project.releases.filter(published=True).values_list("pk", "name", "options", "erased")
    earlier = {pk: (name, options) for pk, name, options, _erased in rows}
    comparable_ids = [pk for pk, _name, _options, erased in rows if not erased]
    cards = []
    for release, withheld in zip(releases, withholding.reasons(releases, on_a_page=True), strict=True):
        card = {"release": release, "withheld": withheld} if withheld else _release_card(release)
        card["can_be_compared"] = not release.erased and release.pk > min(comparable_ids)
        if changes := release.report.get(finding.REPORT_KEY):
            name, options = earlier[changes["since"]]
            card["changes"] = {
                "since": name,
                "since_id": changes["since"] if changes["since"] in comparable_ids else None,
                "kinds": wording.kind_counts(changes["sentences"]),
                "documents": changes["documents"],
                "options": wording.option_changes(options, release.options),
            }
        cards.append(card)
    return cards


def _release_card(release: Release) -> dict[str, Any]:
    about = {CARD_FILES["en"]: _("Dataset card"), CARD_FILES["zh-hans"]: _("Dataset card, in Chinese")}
    top_level_files = [file for file in release.files if "/" not in file["name"]]
    document_file_count = len(release.files) - len(top_level_files)
    files = release.files if document_file_count <= MAX_DOCUMENT_FILES_SHOWN else top_level_files
    return {
        "release": release,
        "splits": [(split_name(outcome.split), outcome, _split_notes(outcome)) for outcome in reports.splits(release)],
        "files": [file | {"about": about.get(file["name"], "")} for file in files],
        "unlisted_files": len(release.files) - len(files),
        "speakers": reports.speakers(release),
        "leaks": list(reports.leaks(release)),
        "personal_data": reports.personal_data(release),
        "warnings": list(reports.warnings(release)),
        "left_out": reports.left_out(release),
        "clips": reports.clips(release),
        "without_clips": reports.without_clips(release),
    }


def _split_notes(outcome: reports.SplitOutcome) -> list[str]:
    parts = []
    if outcome.documents is not None:
        parts.append(ngettext("%(n)s document", "%(n)s documents", outcome.documents) % {"n": outcome.documents})
    if outcome.asked is not None:
        parts.append(_("{share:.0%} asked for", share=outcome.asked))
    return parts
