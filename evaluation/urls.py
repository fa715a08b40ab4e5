from django.urls import path

from evaluation.views import agreement, project

project_patterns = [
    path("", project.overview, name="overview"),
    path("agreement/", agreement.dashboard, name="agreement"),
    path("agreement/sentences/", agreement.behind, name="behind"),
    path("export/", project.export, name="export"),
    path("export/dump.jsonl", project.download_dump, name="dump"),
    path("export/<int:pk>/<str:file_name>", project.download, name="download"),
]
