"""Decisions on personal data, and erasing a document."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _, some_of
from corpus.models import Document, Role
from corpus.pii import kinds
from corpus.web.params import whole_number
from evaluation.dashboards.figures import MENTIONS
from evaluation.erasure import erasing, remaining_copies
from evaluation.privacy import pii_survey
from evaluation.privacy.pii_survey import KEEP, REPLACE

PAGE_SIZE = 100
ERASURES_SHOWN = 100


@project_view(Role.LEAD)
def personal_data(request: ProjectRequest) -> HttpResponse:
    if request.method == "POST":
        _decide(request)
        return redirect(request.get_full_path())
    kind_names = {
        kinds.PHONE: _("phone number"),
        kinds.ID_CARD: _("ID-card number"),
        kinds.BANK_CARD: _("bank-card number"),
        kinds.EMAIL: _("e-mail address"),
        kinds.NUMBER: _("long number"),
        kinds.ADDRESS: _("address"),
        kinds.NAME: _("name"),
    }
    summary = MENTIONS.of(request.project, request.user)
    found = pii_survey.with_decisions(request.project, summary.value or [])
    found.sort(key=lambda one: (list(kind_names).index(one.kind), -one.count))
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
        "rows": [(one, kind_names[one.kind]) for one in page],
    }
    return render(request, "documents/personal.html", context)


def _decide(request: ProjectRequest) -> None:
    project, fields = request.project, request.POST
    if (action := fields.get("action")) in ("mask", "unmask"):
        pii_survey.set_masking(project, action == "mask")
        messages.success(request, _("Saved"))
        return
    try:
        if action == "add":
            kind = fields.get("kind", "")
            decisions = {(kind, text): REPLACE for text in pii_survey.listed_in(fields.get("text", ""), kind)}
        else:
            decisions = _picked(request)
        pii_survey.decide(project, decisions)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, _("Saved. It holds for every call to a model and every release from now on."))


def _picked(request: ProjectRequest) -> dict[tuple[str, str], str]:
    """Only what was changed, so that an old tab cannot undo a later decision."""
    fields, decided = request.POST, pii_survey.decided(request.project)
    picked, overtaken = {}, []
    for key in fields:
        kind, _colon, value = key.partition(":")
        decision, was = str(fields[key]), fields.get(f"was:{key}")
        if kind == "was" or decision not in (REPLACE, KEEP) or decision == was:
            continue
        if was == "" and value in decided and decided[value].decision != decision:
            overtaken.append(decided[value].text)
        else:
            picked[kind, value] = decision
    if overtaken:
        message = _(
            "These were decided otherwise since you opened the page, and stay so: {names}.", names=some_of(overtaken)
        )
        messages.error(request, message)
    return picked


@project_view(Role.ADMIN)
def erase(request: ProjectRequest, pk: int) -> HttpResponse:
    project, error = request.project, None
    if request.method == "POST" and erasing.has_erased(project, pk):  # it was sent twice
        return redirect("erased", project.name)
    document = get_object_or_404(Document.objects.of(project), pk=pk)
    reach, ticked = erasing.reach_of(document), request.POST.getlist("spare")
    copied = reach.whole_copies | reach.copies
    if request.method == "POST":
        if request.POST.get("name", "").split() != document.name.split():
            error = _("That is not the document's name, so nothing was erased.")
        elif request.POST.get("reach", reach.key) != reach.key:
            error = _("What would be erased has changed since you opened this page, so nothing was. Read it again.")
        else:
            spared = [pk for other, own in copied.items() if str(other.pk) in ticked for pk in own]
            erasing.erase(document, request.user, spared)
            return redirect("erased", project.name)
    context = {
        "document": document,
        "reach": reach,
        "copies": [(one, len(own), erasing.samples(own), str(one.pk) in ticked) for one, own in copied.items()],
        "holders": remaining_copies.of(project, reach.holding, reach.imported_at),
        "upgrade_copies": remaining_copies.upgrade_copies(),
        "error": error,
    }
    return render(request, "documents/erase.html", context, status=400 if error else 200)


@project_view(Role.ADMIN)
def erased(request: ProjectRequest) -> HttpResponse:
    erasures = request.project.erasures.select_related("erased_by").order_by("-pk")
    if request.method == "POST":
        for unfinished in erasures.filter(done=False, pk=whole_number(request.POST, "finish")):
            erasing.finish(unfinished)
        return redirect("erased", request.project.name)
    context = {"erasures": [(one, remaining_copies.after(one)) for one in erasures[:ERASURES_SHOWN]]}
    return render(request, "documents/erased.html", context)
