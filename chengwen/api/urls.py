"""The addresses under /api/."""

from django.urls import include, path

from chengwen.api import (
    documents,
    drafts,
    experiments,
    flags,
    glossary,
    jobs,
    projects,
    recordings,
    reference,
    releases,
    sentences,
    statistics,
)

project_patterns = [
    path("", projects.ProjectDetailView.as_view()),
    path("documents/", documents.DocumentListView.as_view()),
    path("documents/<int:id>/recording/", recordings.RecordingView.as_view()),
    path("documents/<int:id>/timing/", recordings.TimingView.as_view()),
    path("uploads/", documents.UploadView.as_view()),
    path("agreement/", projects.AgreementView.as_view()),
    path("statistics/", statistics.StatisticsView.as_view()),
    path("sentences/", sentences.SentenceListView.as_view()),
    path("sentences/<int:id>/", sentences.SentenceDetailView.as_view()),
    path("next/", sentences.NextSentenceView.as_view()),
    path("reviews/", sentences.ReviewView.as_view()),
    path("drafts/", drafts.DraftsView.as_view()),
    path("flags/", flags.FlagListView.as_view()),
    path("glossary/", glossary.EntryListView.as_view()),
    path("glossary/<int:id>/", glossary.EntryView.as_view()),
    path("glossary-offers/", glossary.OfferListView.as_view()),
    path("jobs/", jobs.JobListView.as_view()),
    path("jobs/<int:id>/", jobs.JobDetailView.as_view()),
    path("experiments/", experiments.ExperimentListView.as_view()),
    path("experiments/<int:id>/", experiments.ExperimentDetailView.as_view()),
    path("experiments/<int:id>/predictions/", experiments.PredictionsView.as_view()),
    path("releases/", releases.ReleaseListView.as_view()),
    path("releases/<int:id>/", releases.ReleaseDetailView.as_view()),
    path("releases/<int:id>/zip/", releases.ReleaseZipView.as_view()),
    path("releases/<int:id>/files/<path:name>", releases.ReleaseFileView.as_view()),
]

urlpatterns = [
    path("", reference.page, name="api-docs"),
    path("schema/", reference.schema, name="api-schema"),
    path("projects/", projects.ProjectListView.as_view()),
    path("projects/<str:project>/", include(project_patterns)),
]
