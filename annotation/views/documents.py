"""The document list, and each document's details."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import gate
from annotation.documents import consent, context_speakers, metadata
from annotation.importing import staged_uploads
from annotation.models import Slot
from annotation.sentences import progress
from annotation.web.settings_forms import DocumentForm
from annotation.web.summary_form import SummaryForm
from corpus.accounts.access import ProjectRequest, always, project_view, users_with_role
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.formats.archives import MAX_MEMBERS
from corpus.models import Document, Role
from corpus.projects import assign_splits
from corpus.text.records import UNSTORABLE
from corpus.text.splits import split_name
from corpus.web.params import from_upload

PAGE_SIZE = 300


@project_view(Role.LEAD)
def documents(request: ProjectRequest) -> HttpResponse:
    matching = Document.objects.of(request.project).order_by("pk")
    if name := UNSTORABLE.sub("", request.GET.get("q", "")).strip():
        matching = matching.filter(name__icontains=name)
    page = Paginator(matching, PAGE_SIZE).get_page(request.GET.get("page"))
    ids = [document.pk for document in page]
    counts = progress.by_document(ids)
    assignees = dict(
        Slot.objects.filter(run__document__in=ids)
        .exclude(assignee=None)
        .values_list("run__document", "assignee__username")
    )
    splits = assign_splits.splits_of(ids)
    shown_stages = {key for row in counts.values() for key, count in row.of_sample.counts.items() if count}
    context = {
        "page": page,
        "rows": [
            (document, counts[document.pk], list(map(split_name, splits[document.pk])), assignees.get(document.pk, ""))
            for document in page
        ],
        "stages": [(key, progress.stage_name(key)) for key in progress.STAGES if key in shown_stages],
        "most_files": MAX_MEMBERS,
        "edited_uploads": staged_uploads.edited_uploads(request.project, request.user),
        "last_slot": Slot.objects.order_by("pk").values_list("pk", flat=True).last() or 0,
        "people": users_with_role(request.project, Role.REVIEWER).order_by("username"),
    }
    return render(request, "documents/list.html", context)


@require_POST
@project_view(Role.LEAD, while_archived=always)
def load_details(request: ProjectRequest) -> HttpResponse:
    try:
        if not (files := request.FILES.getlist("table")):
            raise Refusal(_("Choose at least one file."))
        table = from_upload(files[0])
        count, notes = metadata.load(request.project, table.name, table.read())
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, " ".join([_("Documents updated: {n}.", n=count), *notes]))
    return redirect("documents", request.project.name)


@project_view(Role.LEAD, while_archived=always)
def details(request: ProjectRequest, pk: int) -> HttpResponse:
    document = get_object_or_404(Document.objects.of(request.project), pk=pk)
    form = DocumentForm(request, document)
    if form.save():
        messages.success(request, " ".join([_("Saved."), *form.notes]) if form.notes else _("Saved"))
        return redirect("document", request.project.name, pk)
    typed_before = Document.objects.of(request.project).values_list("topics", "recogniser")
    context = {
        "document": document,
        "withdrawn": gate.is_withdrawn(document),
        "same_transcript": consent.transcript_of(document).exclude(pk=pk),
        "withdrawing": consent.withdrawing(consent.transcript_of(document)),
        "form": form,
        "summary_form": SummaryForm(request.project, document, None),
        "subject_only": context_speakers.reviews_only_the_subject(request.project),
        "topics": sorted({topic for topics, _recogniser in typed_before for topic in topics}),
        "recognisers": sorted({recogniser for _topics, recogniser in typed_before if recogniser}),
    }
    return render(request, "documents/document.html", context, status=form.http_status)


@require_POST
@project_view(Role.LEAD)
def summary(request: ProjectRequest, pk: int) -> HttpResponse:
    """The summary has a card of its own, which htmx replaces, so that what is typed in the other form stays."""
    document = get_object_or_404(Document.objects.of(request.project), pk=pk)
    form = SummaryForm(request.project, document, request.POST)
    if saved := form.save():
        form = SummaryForm(request.project, document, None)
    context = {"document": document, "form": form, "saved": saved}
    return render(request, "documents/summary.html", context, status=form.http_status)


@require_POST
@project_view(Role.LEAD)
def mark_proofread(request: ProjectRequest, pk: int) -> HttpResponse:
    """The transcript editor's button. It posts the state that it asks for, so a second press changes nothing."""
    document = get_object_or_404(Document.objects.of(request.project), pk=pk)
    choice = request.POST.get("proofread")
    if choice not in ("yes", "no"):
        raise BadRequest
    metadata.mark_proofread(document, choice == "yes")
    if "HX-Request" not in request.headers:
        return redirect("transcript", request.project.name, pk)
    return render(request, "transcript/proofread.html", {"document": document})
