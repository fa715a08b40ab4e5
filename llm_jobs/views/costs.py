"""The budget, and the log of calls."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.i18n import _
from corpus.models import Role
from corpus.web.forms import posted_data
from llm_jobs.llm import budgets
from llm_jobs.web.forms import BudgetForm

PAGE_SIZE = 100


@project_view(Role.LEAD)
def limits(request: ProjectRequest) -> HttpResponse:
    form = BudgetForm(request.project, posted_data(request))
    if form.save():
        messages.success(request, _("Saved"))
        return redirect("limits", request.project.name)
    context = {"form": form, "committed": budgets.money(form.llm_settings.committed)}
    return render(request, "drafting/limits.html", context, status=form.http_status)


@project_view(Role.LEAD)
def calls(request: ProjectRequest) -> HttpResponse:
    logged = request.project.calls.all()
    page = Paginator(logged.defer("reply").order_by("-pk"), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "rows": [(call, budgets.money(call.cost)) for call in page],
        "spend": budgets.spend_of(logged),
    }
    return render(request, "drafting/calls.html", context)
