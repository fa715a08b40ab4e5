"""The transcript editor's addresses: for a document, and for a file in an upload's preview."""

from functools import partial

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from annotation.importing import staged_uploads
from annotation.importing.group_rows import NewDocument
from annotation.models import Upload
from annotation.web.transcript import responses
from annotation.web.transcript.early import EarlyTranscript, Waiting
from annotation.web.transcript.stored import StoredTranscript
from corpus.accounts.access import ProjectRequest, project_view
from corpus.models import Document, Role
from corpus.web.params import whole_number


@project_view(Role.LEAD)
def of_document(request: ProjectRequest, pk: int) -> HttpResponse:
    document = get_object_or_404(Document.objects.of(request.project), pk=pk)
    elsewhere = reverse("documents", args=[request.project.name])
    return responses.respond(request, partial(StoredTranscript, request, document), elsewhere)


@project_view(Role.LEAD)
def of_upload(request: ProjectRequest, pk: int) -> HttpResponse:
    upload = get_object_or_404(Upload, pk=pk, project=request.project, user=request.user, arriving=False)
    upload.renew()
    file_name = request.GET.get("file", "")
    index = whole_number(request.GET, "document")
    preview_query = {"as": request.GET.get("as", ""), "page": request.GET.get("preview_page", "")}
    preview = reverse("preview", args=[request.project.name, pk], query=preview_query)
    waiting = Waiting(
        row=Upload.objects.filter(pk=pk, report__isnull=True),
        read=partial(_document_in, upload, file_name, index),
        identity=f"upload-{pk}",
        query={"file": file_name, "document": str(index)},
        back_address=preview,
    )
    source = partial(EarlyTranscript, waiting, request.user, request.GET.get("key", ""))
    return responses.respond(request, source, preview)


def _document_in(upload: Upload, file_name: str, index: int) -> NewDocument | None:
    with staged_uploads.planned(upload) as (_reports, groups):
        for group in groups:
            if group.reports[0].name == file_name and index in group.editable:
                return group.documents[index]
    return None
