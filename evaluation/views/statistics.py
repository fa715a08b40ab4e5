"""The Statistics page."""

from django.http import HttpResponse
from django.shortcuts import render

from corpus.accounts.access import ProjectRequest, project_view
from corpus.models import Role
from evaluation.dashboards.figures import STATISTICS, SUBJECT_STATISTICS


@project_view(Role.LEAD)
def statistics(request: ProjectRequest) -> HttpResponse:
    subject_only = request.GET.get("subject_only") == "true"
    figures = SUBJECT_STATISTICS if subject_only else STATISTICS
    context = {"summary": figures.of(request.project, request.user), "subject_only": subject_only}
    return render(request, "documents/statistics.html", context)
