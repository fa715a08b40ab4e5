"""The Personal data page: what the survey found, and a lead's decisions on it."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from corpus.accounts.access import ProjectRequest, always, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _, short_list
from corpus.models import Role
from corpus.pii import kinds
from evaluation.dashboards.figures import MENTIONS
from evaluation.privacy import decisions, pii_survey
from evaluation.privacy.decisions import KEEP, REPLACE, UNDECIDED

PAGE_SIZE = 100


@project_view(Role.LEAD, while_archived=always)
def personal_data(request: ProjectRequest) -> HttpResponse:
    if request.method == "POST":
        _save(request)
        return redirect(request.get_full_path())
    summary = MENTIONS.of(request.project, request.user)
    kind_names = _kind_names()
    kind_order = list(kind_names)
    findings = pii_survey.with_current_decisions(request.project, summary.value or [])
    findings.sort(key=lambda finding: (kind_order.index(finding.kind), -finding.count))
    groups = {
        "undecided": [finding for finding in findings if finding.undecided],
        "replaced": [finding for finding in findings if finding.replaced],
        "kept": [finding for finding in findings if finding.decision == KEEP],
    }
    titles = {"undecided": _("Undecided"), "replaced": _("Replaced"), "kept": _("Kept")}
    show = request.GET.get("show", "")
    if show not in groups:
        show = next((key for key, group in groups.items() if group), "undecided")
    page = Paginator(groups[show], PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "summary": summary,
        "groups": [(key, titles[key], len(group)) for key, group in groups.items()],
        "show": show,
        "page": page,
        "rows": [(finding, kind_names[finding.kind]) for finding in page],
    }
    return render(request, "documents/personal.html", context)


def _kind_names() -> dict[str, str]:
    """In the order of the page."""
    return {
        kinds.PHONE: _("phone number"),
        kinds.ID_CARD: _("ID-card number"),
        kinds.BANK_CARD: _("bank-card number"),
        kinds.EMAIL: _("e-mail address"),
        kinds.NUMBER: _("long number"),
        kinds.ADDRESS: _("address"),
        kinds.NAME: _("name"),
    }


def _save(request: ProjectRequest) -> None:
    action = request.POST.get("action")
    if action in ("mask", "unmask"):
        decisions.set_masking(request.project, action == "mask")
        messages.success(request, _("Saved"))
        return
    try:
        choices = _typed_choices(request) if action == "add" else _changed_choices(request)
        decisions.decide(request.project, choices)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, _("Saved. This applies to every model call and every release from now on."))


def _typed_choices(request: ProjectRequest) -> dict[tuple[str, str], str]:
    kind = request.POST.get("kind", "")
    return {(kind, text): REPLACE for text in decisions.parse_list(request.POST.get("text", ""), kind)}


def _changed_choices(request: ProjectRequest) -> dict[tuple[str, str], str]:
    """Only what was changed on the page, so that an old tab cannot undo a later decision.

    A row sends its choice as "KIND:VALUE", and the choice that the page showed at first as "was:KIND:VALUE".
    """
    current = decisions.by_value(request.project)
    choices = {}
    conflicts = []
    for field_name in request.POST:
        kind, _colon, value = field_name.partition(":")
        choice = str(request.POST[field_name])
        shown_choice = request.POST.get(f"was:{field_name}")
        if kind == "was" or choice not in (REPLACE, KEEP) or choice == shown_choice:
            continue
        if shown_choice == UNDECIDED and value in current and current[value].choice != choice:
            conflicts.append(current[value].text)
        else:
            choices[kind, value] = choice
    if conflicts:
        message = _(
            "These decisions have changed since you opened the page, and were not overwritten: {names}.",
            names=short_list(conflicts),
        )
        messages.error(request, message)
    return choices
