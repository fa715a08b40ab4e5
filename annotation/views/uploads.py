"""An upload's way from preview to report."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.http import urlencode

from annotation.importing import pipeline
from annotation.importing.group_rows import NewDocument
from annotation.importing.pipeline import Report
from annotation.models import Upload, UploadedFile
from annotation.web import reading_choices
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.i18n import _, some_of
from corpus.formats.containers import File
from corpus.formats.transcript import NO_SPLIT, Choices, DetectedLayout
from corpus.models import Role
from corpus.text.records import SPLITS, UNSTORABLE

PAGE_SIZE = 50
PREVIEWED = 8


@project_view(Role.LEAD)
def preview(request: ProjectRequest, pk: int) -> HttpResponse:
    staged = Upload.objects.filter(pk=pk, project=request.project, user=request.user).first()
    if staged is None:
        return render(request, "documents/upload_gone.html", status=404)
    staged.renew()
    if request.method == "POST":
        return _act(request, staged)
    if staged.report is not None:
        return render(request, "documents/report.html", {"upload": staged})
    with pipeline.planned(request.project, _files(staged), partial(_choices, staged)) as (reports, groups):
        documents = {id(group.reports[0]): _beginning(group.documents[0]) for group in groups}
    ready = [report for report in reports if report.status == pipeline.NEW]
    # What needs attention comes first.
    reports.sort(key=lambda report: [pipeline.FAILED, pipeline.NEW, report.status].index(report.status))
    page = Paginator(reports, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "rows": [
            (report, documents.get(id(report)), reading_choices.for_page(report, _choices(staged, report.name), place))
            for place, report in enumerate(page, 1)
        ],
        "ready": len(ready),
        "several": len(reports) > 1,
        "has_rewrites": any(report.rewrites for report in ready),
        "as_final": request.GET.get("as") == "final",
        "opened": request.GET.getlist("file"),
        "roles": reading_choices.roles().items(),
        "splits": [
            ("", _("as the file says")),
            (NO_SPLIT, _("to be decided by a release")),
            *zip(SPLITS, SPLITS, strict=True),
        ],
    }
    return render(request, "documents/preview.html", context)


def _beginning(document: NewDocument) -> NewDocument:
    return replace(document, parts=[], sentences=document.sentences[:PREVIEWED])


def _act(request: ProjectRequest, staged: Upload) -> HttpResponse:
    """Every button sends the whole page, so none drops what was chosen elsewhere on it."""
    project, action = request.project, request.POST.get("action")
    if staged.report is not None:
        messages.info(request, _("These files were imported already, as shown here. Nothing more was changed."))
        return redirect(request.path)
    if action == "cancel":
        staged.delete()
        return redirect("documents", project.name)
    as_final = request.POST.get("as", request.GET.get("as")) == "final"
    source = request.POST.get("file", request.GET.get("file", ""))
    source_before = _choices(staged, source)
    edited = _take_choices(staged, request.POST)
    if action == "choose-all":
        if alike := _copy_choices(staged, source, source_before):
            messages.success(request, _("Also applied to: {names}.", names=some_of(alike)))
        else:
            messages.info(request, _("No other file is like it."))
    Upload.objects.filter(pk=staged.pk, report__isnull=True).update(choices=staged.choices)
    if action not in ("choose", "choose-all"):
        reports = _reports(staged, partial(_choices, staged)) if edited else {}
        failed = [name for name in edited if name in reports and reports[name].status == pipeline.FAILED]
        if not failed:
            _import(request, staged, as_final)
            return redirect(request.path)
        message = _("Nothing was imported, because these cannot be read as you chose: {names}.", names=some_of(failed))
        messages.error(request, message)
    query = {"page": request.GET.get("page", 1), "as": "final" if as_final else "drafts", "file": source or edited[:1]}
    return redirect(f"{request.path}?{urlencode(query, doseq=True)}")


def _take_choices(staged: Upload, posted: QueryDict) -> list[str]:
    """Returns the names of the files whose choices changed."""
    edited = []
    for fields in reading_choices.posted_choices(posted):
        before = _choices(staged, fields.file)
        if (after := fields.on_top_of(before)) != before and not UNSTORABLE.search(fields.file):
            staged.choices[fields.file] = asdict(after)
            edited.append(fields.file)
    return edited


def _copy_choices(staged: Upload, source: str, source_before: Choices) -> list[str]:
    """Returns the names of the files that are like the source, as they come and before any choice."""
    reports, chosen = _reports(staged, pipeline.by_default), _choices(staged, source)
    own = reports.pop(source, None)
    alike = [name for name, report in reports.items() if own and reading_choices.are_alike(own, report)]
    for name in alike:
        staged.choices[name] = asdict(reading_choices.with_layout_of(chosen, source_before, _choices(staged, name)))
    # Which speakers a file has follows from its columns and tiers.
    reports = _reports(staged, partial(_choices, staged)) if alike else {}
    for name in alike:
        target, offer = _choices(staged, name), reports[name].offer or DetectedLayout()
        staged.choices[name] = asdict(reading_choices.with_speakers_of(chosen, source_before, target, offer))
    return alike


def _import(request: ProjectRequest, staged: Upload, as_final: bool) -> None:
    reports = pipeline.import_files(request.project, _files(staged), as_final, request.user, partial(_choices, staged))
    with transaction.atomic():
        kept = [asdict(replace(report, offer=None)) for report in reports]
        Upload.objects.filter(pk=staged.pk, report__isnull=True).update(report=kept, choices={})
        staged.files.all().delete()


def _reports(staged: Upload, choose: pipeline.Chooser) -> dict[str, Report]:
    with pipeline.planned(staged.project, _files(staged), choose) as (reports, _groups):
        return {report.name: report for report in reports}


def _choices(staged: Upload, name: str) -> Choices:
    return Choices(**staged.choices.get(name, {}))


def _files(staged: Upload) -> Iterator[File]:
    for pk, name in list(staged.files.order_by("pk").values_list("pk", "name")):
        yield File(name, partial(_data, pk))


def _data(pk: int) -> bytes:
    return bytes(UploadedFile.objects.filter(pk=pk).values_list("data", flat=True).first() or b"")
