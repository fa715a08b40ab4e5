"""Uploading files: the upload itself, its preview, and the report of its import."""

from collections import Counter
from dataclasses import replace

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import Min
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST

from annotation import gate
from annotation.importing import (
    copy_choices,
    early_edits,
    paired_recordings,
    pipeline,
    staged_uploads,
    storing,
    uploaded_files,
)
from annotation.importing.early_edits import EditsByKey
from annotation.importing.group_rows import NewDocument
from annotation.models import Upload
from annotation.web import media_jobs, reading_choices, sheet_choices
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _, short_list
from corpus.models import Role
from corpus.text.records import UNSTORABLE

PAGE_SIZE = 50
SAMPLE_SENTENCES = 8
# What needs attention comes first. Files with any other status come last.
STATUS_ORDER = {pipeline.FAILED: 0, pipeline.NEW: 1}


@require_POST
@project_view(Role.LEAD)
def upload_files(request: ProjectRequest) -> HttpResponse:
    """Text files and their recordings wait for their preview to be confirmed. Other media starts its job at once."""
    project = request.project
    files = request.FILES.getlist("files")
    if not files:
        messages.error(request, _("Choose at least one file."))

    sorted_files = uploaded_files.sort(files, bool(request.POST.get("transcribe")))
    progress_url = media_jobs.start(request, sorted_files.media, beside_texts=bool(sorted_files.texts))
    if not sorted_files.texts:
        return redirect(progress_url or reverse("documents", args=[project.name]))
    upload = staged_uploads.stage(project, request.user, sorted_files.texts)
    for file, match in sorted_files.recordings:
        try:
            if match.why_skipped:
                raise Refusal(match.why_skipped)
            staged_uploads.add_recording(upload, file, request.POST.get("recogniser"))
        except Refusal as refusal:
            messages.error(request, f"{file.name}: {refusal}")
    return redirect("preview", project.name, upload.pk)


@project_view(Role.LEAD)
def preview(request: ProjectRequest, pk: int) -> HttpResponse:
    upload = Upload.objects.filter(pk=pk, project=request.project, user=request.user, arriving=False).first()
    if upload is None:
        return render(request, "documents/upload_gone.html", status=404)
    # Both are loaded already, which saves two queries.
    upload.project = request.project
    upload.user = request.user
    upload.renew()
    if request.method == "POST":
        return _handle_post(request, upload)
    if upload.report is not None:
        return _report_page(request, upload)
    return _preview_page(request, upload)


def _report_page(request: ProjectRequest, upload: Upload) -> HttpResponse:
    reports = staged_uploads.final_reports(upload)
    page = _page_of(request, reports)
    documents = gate.documents(request.project).filter(batch__in={report.batch for report in page})
    first_documents = dict(documents.order_by().values_list("batch").annotate(Min("pk")))
    unchecked = gate.sentences(request.project).filter(sentence__document__in=documents.filter(proofread=False))
    context = {
        "upload": upload,
        "page": page,
        "document_to_check": unchecked.exclude(sentence__guess="").aggregate(pk=Min("sentence__document"))["pk"],
        "rows": [(report, first_documents.get(report.batch)) for report in page],
        "tally": _tally(reports),
    }
    return render(request, "documents/report.html", context)


def _page_of(request: ProjectRequest, reports: list[pipeline.Report]) -> Page[pipeline.Report]:
    in_order = sorted(reports, key=lambda report: STATUS_ORDER.get(report.status, len(STATUS_ORDER)))
    return Paginator(in_order, PAGE_SIZE).get_page(request.GET.get("page"))


def _tally(reports: list[pipeline.Report]) -> dict[str, int]:
    """The files of each status, and what the new ones hold."""
    new = [report for report in reports if report.status == pipeline.NEW]
    return {
        **Counter(report.status for report in reports),
        "documents": sum(report.documents for report in new),
        "sentences": sum(report.sentences for report in new),
    }


def _preview_page(request: ProjectRequest, upload: Upload) -> HttpResponse:
    edits = staged_uploads.edits_of(upload)
    stranded = dict(edits)
    with staged_uploads.planned(upload) as (reports, groups):
        # By the report's identity, since two files can have one name.
        samples = {}
        editable = {}
        for group in groups:
            samples[id(group.reports[0])] = _sample_of(group, edits)
            editable[id(group.reports[0])] = {index: group.documents[index].name for index in group.editable}
            for key in group.edit_keys.values():
                stranded.pop(key, None)
    ready = [report for report in reports if report.status == pipeline.NEW]
    has_recordings_to_attach = False
    transcripts = paired_recordings.transcript_reports(reports)
    for file, match in staged_uploads.recordings_of(upload, reports):
        if match.why_skipped:
            reports.append(pipeline.Report(file.name, pipeline.PASSED_OVER, match.why_skipped))
        for transcript in (transcripts[index] for index in match.transcripts):
            transcript.notes.append(paired_recordings.preview_note(file.name, match, transcript))
            has_recordings_to_attach |= not paired_recordings.obstacle_to_attaching(transcript)
    page = _page_of(request, reports)
    rows = []
    for position, report in enumerate(page, 1):
        form = reading_choices.form_for(report, staged_uploads.choices_for(upload, report.name), position)
        rows.append((report, samples.get(id(report)), form, editable.get(id(report))))
    context = {
        "page": page,
        "rows": rows,
        "tally": _tally(reports),
        "ready": len(ready),
        "can_confirm": bool(ready) or has_recordings_to_attach,
        "has_edits": bool(edits),
        "stranded_edits": stranded,
        "several": len(reports) > 1,
        "has_rewrites": any(report.rewrites for report in ready),
        "as_final": request.GET.get("as") == "final",
        "opened": request.GET.getlist("file"),
        "roles": sheet_choices.role_names().items(),
        "splits": reading_choices.split_options(),
    }
    return render(request, "documents/preview.html", context)


def _sample_of(group: pipeline.FileGroup, edits: EditsByKey) -> NewDocument:
    document = group.documents[0]
    if 0 in group.edit_keys:
        return early_edits.sample_of(document, edits[group.edit_keys[0]], SAMPLE_SENTENCES)
    return replace(document, parts=[], sentences=document.sentences[:SAMPLE_SENTENCES])


def _handle_post(request: ProjectRequest, upload: Upload) -> HttpResponse:
    """Every button sends the whole page, so none drops what was chosen elsewhere on it."""
    if upload.report is not None:
        messages.info(request, _("These files were imported already, as shown here. Nothing more was changed."))
        return redirect(request.path)
    action = request.POST.get("action")
    if action == "cancel":
        storing.discard_uploads(Upload.objects.filter(pk=upload.pk))
        return redirect("documents", request.project.name)

    as_final = request.POST.get("as", request.GET.get("as")) == "final"
    pressed_file = request.POST.get("file", request.GET.get("file", ""))  # the file whose button was pressed
    choices_before = staged_uploads.choices_for(upload, pressed_file)
    edited_files = _apply_posted_choices(upload, request.POST)
    if action == "choose-all":
        similar_files = copy_choices.to_similar_files(upload, pressed_file, choices_before)
        if similar_files:
            messages.success(request, _("Also applied to: {names}.", names=short_list(similar_files)))
        else:
            messages.info(request, _("There are no other files of this kind."))
    staged_uploads.save_choices(upload)

    if action == "discard-edits":
        staged_uploads.discard_edits(upload, request.POST.getlist("stranded"))
    elif action not in ("choose", "choose-all", "edit"):
        obstacle = _obstacle_to_import(upload, edited_files)
        if not obstacle:
            staged_uploads.confirm(upload, as_final)
            return redirect(request.path)
        messages.error(request, obstacle)
    query = {
        "page": request.GET.get("page", 1),
        "as": "final" if as_final else "drafts",
        "file": pressed_file or edited_files[:1],
    }
    if action == "edit":
        query["preview_page"] = query.pop("page")
        query["document"] = request.POST.get(f"document:{pressed_file}", 0)
        return redirect(reverse("upload-transcript", args=[request.project.name, upload.pk], query=query))
    return redirect(f"{request.path}?{urlencode(query, doseq=True)}")


def _obstacle_to_import(upload: Upload, edited_files: list[str]) -> str:
    if unreadable := _unreadable_among(upload, edited_files):
        return _(
            "Nothing was imported, because these cannot be read as you chose: {names}.", names=short_list(unreadable)
        )
    if staged_uploads.has_stranded_edits(upload):
        return _("Nothing was imported, because that would lose edits.")
    return ""


def _apply_posted_choices(upload: Upload, posted: QueryDict) -> list[str]:
    """Returns the names of the files whose choices changed."""
    edited_files = []
    for fields in reading_choices.posted_choices(posted):
        before = staged_uploads.choices_for(upload, fields.file_name)
        after = fields.applied_to(before)
        if after != before and not UNSTORABLE.search(fields.file_name):
            staged_uploads.set_choices(upload, fields.file_name, after)
            edited_files.append(fields.file_name)
    return edited_files


def _unreadable_among(upload: Upload, file_names: list[str]) -> list[str]:
    if not file_names:
        return []
    reports = staged_uploads.reports_as_chosen(upload)
    return [name for name in file_names if name in reports and reports[name].status == pipeline.FAILED]
