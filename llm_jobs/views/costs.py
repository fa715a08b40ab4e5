"""The budget, masking, and the log of calls."""

import re

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from corpus.access import ProjectRequest, project_view
from corpus.language import _
from corpus.models import Project, Role
from corpus.records import MAX_NAME, check_text, typed_text
from corpus.refusal import Refusal
from llm_jobs import ledger
from llm_jobs.models import Policy

MAX_NAMES = 5_000
PAGE_SIZE = 100


@project_view(Role.LEAD)
def limits(request: ProjectRequest) -> HttpResponse:
    project, policy = request.project, ledger.policy_of(request.project)
    error = None
    if request.method == "POST":
        try:
            budget, names = ledger.parse_budget(request.POST.get("budget", "")), _names(request.POST.get("names", ""))
        except Refusal as refusal:
            error = refusal
        else:
            with transaction.atomic():
                Policy.objects.filter(project=project).update(budget=budget, masking="masking" in request.POST)
                Project.objects.filter(pk=project.pk).update(private_names=names)
            messages.success(request, _("Saved"))
            return redirect("limits", project.name)
    stored = "" if policy.budget is None else f"{policy.budget / ledger.MILLION:f}".rstrip("0").rstrip(".")
    context = {
        "policy": policy,
        "budget": request.POST.get("budget", stored),
        "names": request.POST.get("names", "\n".join(project.private_names)),
        "committed": ledger.money(policy.committed),
        "error": error,
    }
    return render(request, "drafting/limits.html", context, status=400 if error else 200)


def _names(typed: str) -> list[str]:
    """Chinese names may also be parted by spaces; a Latin name keeps its own."""
    listed = re.split(
        r"[\n\t,，、;；]|(?<=[\u3400-\u9fff]{2})\s+(?=[\u3400-\u9fff]{2})", typed_text(typed, 50 * MAX_NAMES)
    )
    names = list(dict.fromkeys(check_text(name.strip(), MAX_NAME) for name in listed if name.strip()))
    if len(names) > MAX_NAMES:
        raise Refusal(_("The list can hold {limit:,} names.", limit=MAX_NAMES))
    return names


@project_view(Role.LEAD)
def calls(request: ProjectRequest) -> HttpResponse:
    logged = request.project.calls.all()
    page = Paginator(logged.defer("reply").order_by("-pk"), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "rows": [(call, ledger.money(call.cost)) for call in page],
        "spend": ledger.spend_of(logged),
    }
    return render(request, "drafting/calls.html", context)
