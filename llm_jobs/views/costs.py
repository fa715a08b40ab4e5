"""The budget, and the log of calls."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from corpus.access import ProjectRequest, project_view
from corpus.language import _
from corpus.models import Role
from corpus.refusal import Refusal
from llm_jobs import ledger

PAGE_SIZE = 100


@project_view(Role.LEAD)
def limits(request: ProjectRequest) -> HttpResponse:
    project, policy = request.project, ledger.policy_of(request.project)
    error = None
    if request.method == "POST":
        try:
            ledger.set_budget(project, ledger.parse_budget(request.POST.get("budget", "")))
        except Refusal as refusal:
            error = refusal
        else:
            messages.success(request, _("Saved"))
            return redirect("limits", project.name)
    stored = "" if policy.budget is None else f"{policy.budget / ledger.MILLION:f}".rstrip("0").rstrip(".")
    context = {
        "budget": request.POST.get("budget", stored),
        "committed": ledger.money(policy.committed),
        "error": error,
    }
    return render(request, "drafting/limits.html", context, status=400 if error else 200)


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
