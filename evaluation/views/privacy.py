"""Decisions on personal data, and erasing a document."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from corpus import personal
from corpus.access import ProjectRequest, project_view
from corpus.language import _
from corpus.models import Document, Role
from corpus.refusal import Refusal
from evaluation import erasure, holders, privacy
from evaluation.figures import MENTIONS
from evaluation.privacy import KEEP, REPLACE

PAGE_SIZE = 100
ERASURES_SHOWN = 100


@project_view(Role.LEAD)
def personal_data(request: ProjectRequest) -> HttpResponse:
    if request.method == "POST":
        _decide(request)
        return redirect(request.get_full_path())
    kinds = {
        personal.PHONE: _("phone number"),
        personal.ID_CARD: _("ID-card number"),
        personal.BANK_CARD: _("bank-card number"),
        personal.EMAIL: _("e-mail address"),
        personal.NUMBER: _("long number"),
        personal.ADDRESS: _("address"),
        personal.NAME: _("name"),
    }
    summary = MENTIONS.of(request.project, request.user)
    found = privacy.with_decisions(request.project, summary.value or [])
    found.sort(key=lambda one: (list(kinds).index(one.kind), -one.count))
    groups = {
        "undecided": (_("To decide"), [one for one in found if one.undecided]),
        "replaced": (_("Replaced"), [one for one in found if one.replaced]),
        "kept": (_("Kept"), [one for one in found if one.decision == KEEP]),
    }
    show = request.GET.get("show", "")
    show = show if show in groups else next((key for key, (_text, own) in groups.items() if own), "undecided")
    page = Paginator(groups[show][1], PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "groups": [(key, text, len(own)) for key, (text, own) in groups.items()],
        "summary": summary,
        "show": show,
        "page": page,
        "rows": [(one, kinds[one.kind]) for one in page],
    }
    return render(request, "documents/personal.html", context)


def _decide(request: ProjectRequest) -> None:
    fields = request.POST
    if fields.get("action") == "add":
        decisions = {(fields.get("kind", ""), fields.get("text", "")): REPLACE}
    else:
        picked = (
            (*key.partition(":"), decision) for key, decision in fields.dict().items() if decision in (REPLACE, KEEP)
        )
        decisions = {(kind, value): decision for kind, _colon, value, decision in picked}
    try:
        privacy.decide(request.project, decisions)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, _("Saved. It holds for the releases that you make from now on."))


@project_view(Role.ADMIN)
def erase(request: ProjectRequest, pk: int) -> HttpResponse:
    project, error = request.project, None
    document = get_object_or_404(Document.objects.of(project), pk=pk)
    if request.method == "POST":
        if request.POST.get("name", "").split() == document.name.split():
            erasure.erase(document, request.user)
            return redirect("erased", project.name)
        error = _("That is not the document's name, so nothing was erased.")
    family = list(erasure.family_of(document).select_related("batch"))
    ids = [one.pk for one in family]
    context = {
        "document": document,
        "family": family,
        "releases": [release.name for release in erasure.releases_with(project, ids)],
        "holders": holders.of(project, ids, min(one.batch.created_at for one in family)),
        "error": error,
    }
    return render(request, "documents/erase.html", context, status=400 if error else 200)


@project_view(Role.ADMIN)
def erased(request: ProjectRequest) -> HttpResponse:
    done = request.project.erasures.select_related("erased_by").order_by("-pk")[:ERASURES_SHOWN]
    return render(request, "documents/erased.html", {"erasures": [(one, holders.after(one)) for one in done]})
