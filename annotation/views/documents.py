"""The document list, and each document's details."""

from collections import defaultdict

from django.contrib import messages
from django.core import signing
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation import progress, speakers
from annotation.models import SentenceState, Slot
from corpus import metadata
from corpus.about import GIVEN, WITHDRAWN
from corpus.access import ProjectRequest, people_with, project_view
from corpus.language import _
from corpus.models import Document, Role, Sentence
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
    values, voices = _as_typed(found), speakers.sizes(found)
    shown = signing.dumps(values, salt=SHOWN)
    if request.method == "POST":
        shown = request.POST.get("shown", shown)
        values = {name: request.POST.get(name, value).replace("\r\n", "\n") for name, value in values.items()}
        try:
            # Only what was edited is stored, so that an old tab cannot undo a withdrawal of consent.
            before = signing.loads(shown, salt=SHOWN)
            metadata.describe(found, {name: value for name, value in values.items() if value != before[name]})
        except signing.BadSignature as bad:
            raise BadRequest from bad
        except Refusal as refusal:
            error = refusal
        else:
            aside = [name for name in voices if name in request.POST.getlist("context_only")]
            if set(aside) != set(found.context_speakers):
                speakers.choose(found, aside, request.user)
            messages.success(request, _("Saved"))
            return redirect("document", request.project.name, pk)
    used = Document.objects.of(request.project).values_list("topics", flat=True)
    context = {
        "document": found,
        "values": values,
        "shown": shown,
        "speakers": voices,
        "topics": sorted({topic for topics in used for topic in topics}),
        "genders": [("", _("not known")), ("female", _("female")), ("male", _("male")), ("other", _("other"))],
        "consents": [("", _("not recorded")), (GIVEN, _("given")), (WITHDRAWN, _("withdrawn"))],
        "error": error,
    }
    return render(request, "documents/document.html", context, status=400 if error else 200)


def _as_typed(found: Document) -> dict[str, str]:
    seconds = round(found.duration_s or 0)
    return {name: "" if (value := getattr(found, name)) is None else str(value) for name in metadata.FIELDS} | {
        "topics": ", ".join(found.topics),
        "duration_s": f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}" if seconds else "",
    }
