"""An upload's way from preview to report."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from django.core.files.uploadedfile import UploadedFile as SentFile
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlencode

from annotation import importing
from annotation.importing import Report
from annotation.merging import NewDocument
from annotation.models import Upload, UploadedFile
from corpus.access import ProjectRequest, project_view
from corpus.formats import columns
from corpus.formats.containers import File
from corpus.formats.transcript import NO_SPLIT, Choices, Offer
from corpus.language import _
from corpus.models import Role
from corpus.records import SIDES, UNSTORABLE
from corpus.views.fields import file_of

PAGE_SIZE = 50
PREVIEWED = 8
SPEAKERS_SHOWN = 30


def stage(request: ProjectRequest, files: Iterable[SentFile]) -> HttpResponse:
    staged = Upload.objects.create(project=request.project, user=request.user)
    for file in map(file_of, files):
        staged.files.create(name=file.name, data=file.read())
    return redirect("preview", request.project.name, staged.pk)


@project_view(Role.LEAD)
def preview(request: ProjectRequest, pk: int) -> HttpResponse:
    staged = get_object_or_404(Upload, pk=pk, project=request.project, user=request.user)
    if request.method == "POST":
        return _act(request, staged)
    if staged.report is not None:
        return render(request, "documents/report.html", {"upload": staged})
    with importing.planned(request.project, _files(staged), partial(_choices, staged)) as (reports, groups):
        documents = {id(group.reports[0]): _beginning(group.documents[0]) for group in groups}
    ready = [report for report in reports if report.status == importing.NEW]
    # What needs attention comes first.
    reports.sort(key=lambda report: [importing.FAILED, importing.NEW, report.status].index(report.status))
    page = Paginator(reports, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "rows": [(report, documents.get(id(report)), _shown(staged, report)) for report in page],
        "ready": len(ready),
        "several": len(reports) > 1,
        "has_rewrites": any(report.rewrites for report in ready),
        "opened": request.GET.get("file"),
        "roles": _roles().items(),
        "splits": [
            ("", _("as the file says")),
            (NO_SPLIT, _("to be decided by a release")),
            *zip(SIDES, SIDES, strict=True),
        ],
    }
    return render(request, "documents/preview.html", context)


def _beginning(document: NewDocument) -> NewDocument:
    return replace(document, parts=[], sentences=document.sentences[:PREVIEWED])


def _act(request: ProjectRequest, staged: Upload) -> HttpResponse:
    project, action, name = request.project, request.POST.get("action"), request.POST.get("file", "")
    if action == "cancel":
        staged.delete()
        return redirect("documents", project.name)
    if action not in ("choose", "choose-all"):
        as_final = request.POST.get("as") == "final"
        reports = importing.import_files(project, _files(staged), as_final, request.user, partial(_choices, staged))
        with transaction.atomic():
            kept = [asdict(replace(report, offer=None)) for report in reports]
            Upload.objects.filter(pk=staged.pk, report__isnull=True).update(report=kept, choices={})
            staged.files.all().delete()
        return redirect("preview", project.name, staged.pk)
    with importing.planned(project, _files(staged), partial(_choices, staged)) as (reports, _groups):
        offers = {report.name: report.offer for report in reports}
    if name in offers:
        chosen, own = _posted(request.POST, _choices(staged, name)), offers[name] or Offer()
        staged.choices[name] = asdict(chosen)
        for other, offer in offers.items() if action == "choose-all" else ():
            if offer and (list(offer.header), set(offer.tiers)) == (list(own.header), set(own.tiers)):
                staged.choices[other] = asdict(chosen)
        staged.save(update_fields=["choices"])
    return redirect(f"{request.path}?{urlencode({'page': request.GET.get('page', 1), 'file': name})}")


def _posted(fields: QueryDict, before: Choices) -> Choices:
    def typed(key: str) -> list[str]:
        return [UNSTORABLE.sub("", value) for value in fields.getlist(key)]

    picked = {role: "".join(typed(f"column:{role}")) for role in columns.ROLES if f"column:{role}" in fields}
    changed = {role: key for role, key in picked.items() if key != fields.get(f"was:{role}")}
    # A column that is given a new role loses its old one.
    kept = {role: key for role, key in before.columns.items() if not key or key not in changed.values()}
    header = "no_header" not in fields
    speakers = list(zip(typed("speaker"), typed("stored"), typed("part"), strict=False))
    return Choices(
        kept | changed if header == before.header else {},
        header,
        typed("tier"),
        {name: stored for name, stored, part in speakers if stored != name and part != "nobody"},
        [name for name, _stored, part in speakers if part == "context"],
        [name for name, _stored, part in speakers if part == "nobody"],
        "strip_markup" in fields,
        split if (split := fields.get("split", "")) in (*SIDES, NO_SPLIT) else "",
    )


def _shown(staged: Upload, report: Report) -> dict[str, Any] | None:
    """What templates/documents/choices.html needs."""
    choices = _choices(staged, report.name)
    if report.offer is None and choices == Choices():
        return None
    offer = report.offer or Offer()
    lines = dict(list(offer.speakers.items())[:SPEAKERS_SHOWN]) | dict.fromkeys(choices.not_speakers, 0)
    parts = dict.fromkeys(choices.context_only, "context") | dict.fromkeys(choices.not_speakers, "nobody")
    return {
        "choices": choices,
        "columns": [(role, text, offer.columns.get(role, "")) for role, text in _roles().items()],
        "speakers": [
            {"name": name, "lines": count, "stored": choices.speakers.get(name, name), "part": parts.get(name, "")}
            for name, count in lines.items()
        ],
    }


def _roles() -> dict[str, str]:
    return {
        "spoken_text": _("Spoken text"),
        "written_text": _("Rewrite"),
        "error_type": _("Labels"),
        "document": _("Document"),
        "id": _("Sentence id"),
        "speaker": _("Speaker"),
        "annotator": _("Annotator"),
        "context": _("Context"),
        "spans": _("Spans"),
        "start": _("Start time"),
        "end": _("End time"),
        "split": _("Side"),
    }


def _choices(staged: Upload, name: str) -> Choices:
    return Choices(**staged.choices.get(name, {}))


def _files(staged: Upload) -> Iterator[File]:
    for pk, name in list(staged.files.order_by("pk").values_list("pk", "name")):
        yield File(name, partial(_data, pk))


def _data(pk: int) -> bytes:
    return bytes(UploadedFile.objects.filter(pk=pk).values_list("data", flat=True).first() or b"")
