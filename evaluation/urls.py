from django.urls import path

from evaluation import views

project_patterns = [
    path("", views.overview, name="overview"),
    path("export/", views.export, name="export"),
    path("export/dump.jsonl", views.download_dump, name="dump"),
    path("export/<int:pk>/<str:file_name>", views.download, name="download"),
]
