"""The document list, and an upload's way from preview to report."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import importing, progress
from annotation.models import SentenceState, Slot, Upload, UploadedFile
from corpus import formats
from corpus.access import ProjectRequest, people_with, project_view
from corpus.formats.decoding import MAX_FILE_BYTES
from corpus.language import _
from corpus.models import Document, Role, Sentence
from corpus.records import UNSTORABLE

PAGE_SIZE = 300
PREVIEWED = 8


@project_view(Role.LEAD)
def documents(request: ProjectRequest) -> HttpResponse:
    found = Document.objects.of(request.project).order_by("pk")
    if name := UNSTORABLE.sub("", request.GET.get("q", "")).strip():
        found = found.filter(name__icontains=name)
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    ids = [document.pk for document in page]
    counts = progress.by_document(SentenceState.objects.filter(run__document__in=ids))
    assignees = dict(
        Slot.objects.filter(run__document__in=ids)
        .exclude(assignee=None)
        .values_list("run__document", "assignee__username")
    )
    sides = defaultdict(list)
    for pk, side in (
        Sentence.objects.filter(document__in=ids)
        .exclude(side="")
        .values_list("document", "side")
        .distinct()
        .order_by("-side")
    ):
        sides[pk].append(side)
    context = {
        "page": page,
        "rows": [
            (document, counts[document.pk], sides[document.pk], assignees.get(document.pk, "")) for document in page
        ],
        "people": people_with(request.project, Role.REVIEWER).order_by("username"),
        "suffixes": ",".join(formats.READERS),
    }
    return render(request, "documents/list.html", context)


@require_POST
@project_view(Role.LEAD)
def upload(request: ProjectRequest) -> HttpResponse:
    if not (files := request.FILES.getlist("files")):
        messages.error(request, _("Choose at least one file."))
        return redirect("documents", request.project.name)
    staged = Upload.objects.create(project=request.project, user=request.user)
    for file in files:
        # One byte past the limit is enough for the preview to refuse the file by name.
        staged.files.create(name=str(file.name), data=file.read(MAX_FILE_BYTES + 1))
    return redirect("preview", request.project.name, staged.pk)


@project_view(Role.LEAD)
def preview(request: ProjectRequest, pk: int) -> HttpResponse:
    staged = get_object_or_404(Upload, pk=pk, project=request.project, user=request.user)
    if request.method == "POST":
        if request.POST.get("action") == "cancel":
            staged.delete()
            return redirect("documents", request.project.name)
        _confirm(request, staged)
        return redirect("preview", request.project.name, pk)
    if staged.report is not None:
        return render(request, "documents/report.html", {"upload": staged})
    reports, groups = importing.plan(request.project, _files(staged))
    samples = {id(group.reports[0]): group.documents[0].sentences[:PREVIEWED] for group in groups}
    context = {
        "rows": [(report, samples.get(id(report))) for report in reports],
        "ready": sum(report.status == importing.NEW for report in reports),
        "has_rewrites": any(report.rewrites for report in reports if report.status == importing.NEW),
    }
    return render(request, "documents/preview.html", context)


def _confirm(request: ProjectRequest, staged: Upload) -> None:
    reports = importing.import_files(request.project, _files(staged), request.POST.get("as") == "final", request.user)
    with transaction.atomic():
        Upload.objects.filter(pk=staged.pk, report__isnull=True).update(report=list(map(asdict, reports)))
        staged.files.all().delete()


def _files(staged: Upload) -> Iterator[importing.File]:
    for pk, name in list(staged.files.order_by("pk").values_list("pk", "name")):
        yield name, partial(_data, pk)


def _data(pk: int) -> bytes:
    return bytes(UploadedFile.objects.filter(pk=pk).values_list("data", flat=True).first() or b"")
