from django.urls import path

from llm_jobs import views

project_patterns = [
    path("drafting/", views.drafting, name="drafting"),
    path("drafting/start/", views.start, name="start-drafting"),
    path("drafting/<int:pk>/", views.progress, name="job-progress"),
    path("drafting/<int:pk>/cancel/", views.cancel, name="cancel-job"),
]
