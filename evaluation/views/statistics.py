from django.http import HttpResponse
from django.shortcuts import render

from corpus.access import ProjectRequest, project_view
from corpus.models import Role
from evaluation import snapshot


@project_view(Role.LEAD)
def statistics(request: ProjectRequest) -> HttpResponse:
    found = snapshot.statistics(request.project)
    finals, charts = found.all.counts["sentences"], found.charts()
    tables = found.tables() if finals else [found.of_documents(), found.of_speakers()]
    context = {"finals": finals, "sections": [(table, charts.get(table.key)) for table in tables]}
    return render(request, "documents/statistics.html", context)
