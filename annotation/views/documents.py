"""The document list, and each document's details."""

from collections.abc import Iterable, Iterator

from django.contrib import messages
from django.core import signing
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import consent, gate, metadata, progress, speakers
from annotation.models import Slot
from corpus import splits
from corpus.about import GIVEN, WITHDRAWN
from corpus.access import ProjectRequest, people_with, project_view
from corpus.language import _
from corpus.models import Document, Role
from corpus.records import UNSTORABLE
from corpus.refusal import Refusal
from corpus.views.fields import file_of

PAGE_SIZE = 300
SHOWN = "details"


@project_view(Role.LEAD)
def documents(request: ProjectRequest) -> HttpResponse:
    found = Document.objects.of(request.project).order_by("pk")
    if name := UNSTORABLE.sub("", request.GET.get("q", "")).strip():
        found = found.filter(name__icontains=name)
    page = Paginator(found, PAGE_SIZE).get_page(request.GET.get("page"))
    ids = [document.pk for document in page]
    counts = progress.by_document(ids)
    assignees = dict(
        Slot.objects.filter(run__document__in=ids)
        .exclude(assignee=None)
        .values_list("run__document", "assignee__username")
    )
    sides = splits.sides_of(ids)
    context = {
        "page": page,
        "rows": [
            (document, counts[document.pk], sides[document.pk], assignees.get(document.pk, "")) for document in page
        ],
        "people": people_with(request.project, Role.REVIEWER).order_by("username"),
    }
    return render(request, "documents/list.html", context)


@require_POST
@project_view(Role.LEAD)
def load_details(request: ProjectRequest) -> HttpResponse:
    try:
        if not (files := request.FILES.getlist("table")):
            raise Refusal(_("Choose at least one file."))
        table = file_of(files[0])
        count, notes = metadata.load(request.project, table.name, table.read())
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, " ".join([_("Documents described: {n}.", n=count), *notes]))
    return redirect("documents", request.project.name)


@project_view(Role.LEAD)
def document(request: ProjectRequest, pk: int) -> HttpResponse:
    found, error = get_object_or_404(Document.objects.of(request.project), pk=pk), None
    if "part" in request.POST:
        return _part(request, found)
    values, voices = _as_typed(found), speakers.sizes(found)
    shown = signing.dumps(values | {"context_only": found.context_speakers}, salt=SHOWN)
    if request.method == "POST":
        shown = request.POST.get("shown", shown)
        values = {name: request.POST.get(name, value).replace("\r\n", "\n") for name, value in values.items()}
        try:
            # Only what was edited is stored, so that an old tab cannot undo a withdrawal of consent.
            before = signing.loads(shown, salt=SHOWN)
            change = metadata.describe(found, {name: value for name, value in values.items() if value != before[name]})
        except signing.BadSignature as bad:
            raise BadRequest from bad
        except Refusal as refusal:
            error = refusal
        else:
            notes = [
                *consent.in_words([change]),
                *_choose_context(request, found, voices, before.get("context_only", [])),
            ]
            messages.success(request, " ".join([_("Saved."), *notes]) if notes else _("Saved"))
            return redirect("document", request.project.name, pk)
    used = Document.objects.of(request.project).values_list("topics", flat=True)
    context = {
        "document": found,
        "withdrawn": gate.is_withdrawn(found),
        "kin": consent.transcript_of(found).exclude(pk=pk),
        "values": values,
        "shown": shown,
        "speakers": voices,
        "topics": sorted({topic for topics in used for topic in topics}),
        "genders": [("", _("not known")), ("female", _("female")), ("male", _("male")), ("other", _("other"))],
        "consents": [("", _("not recorded")), (GIVEN, _("given")), (WITHDRAWN, _("withdrawn"))],
        "error": error,
    }
    return render(request, "documents/document.html", context, status=400 if error else 200)


def _part(request: ProjectRequest, found: Document) -> HttpResponse:
    try:
        notes = consent.in_words(consent.part(found))
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, " ".join([_("It now has a consent of its own."), *notes]))
    return redirect("document", request.project.name, found.pk)


def _choose_context(
    request: ProjectRequest, found: Document, voices: Iterable[str], before: list[str]
) -> Iterator[str]:
    """Only the ticks that changed count, so that an old tab cannot undo another's."""
    ticked = request.POST.getlist("context_only")
    added = [name for name in voices if name in ticked and name not in before]
    removed = [name for name in before if name not in ticked]
    if added or removed:
        set_aside, back = speakers.choose(found, added, removed, request.user)
        if set_aside:
            yield _("Sentences that are now context only, and in no release as records: {n}.", n=set_aside)
        if back:
            yield _("Sentences that are back in the corpus: {n}.", n=back)


def _as_typed(found: Document) -> dict[str, str]:
    seconds = round(found.duration_s or 0)
    return {name: "" if (value := getattr(found, name)) is None else str(value) for name in metadata.FIELDS} | {
        "topics": ", ".join(found.topics),
        "duration_s": f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}" if seconds else "",
    }
