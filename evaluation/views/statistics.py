"""The Statistics page."""

from django.http import HttpResponse
from django.shortcuts import render

from corpus.accounts.access import ProjectRequest, project_view
from corpus.models import Role
from evaluation.dashboards.figures import STATISTICS


@project_view(Role.LEAD)
def statistics(request: ProjectRequest) -> HttpResponse:
    return render(request, "documents/statistics.html", {"summary": STATISTICS.of(request.project, request.user)})
