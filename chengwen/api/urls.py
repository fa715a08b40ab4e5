from django.urls import include, path

from chengwen.api import jobs, projects, reference, releases, sentences

project_patterns = [
    path("", projects.OneProject.as_view()),
    path("documents/", projects.Documents.as_view()),
    path("uploads/", projects.Uploads.as_view()),
    path("agreement/", projects.Agreement.as_view()),
    path("sentences/", sentences.Sentences.as_view()),
    path("sentences/<int:id>/", sentences.OneSentence.as_view()),
    path("next/", sentences.Next.as_view()),
    path("reviews/", sentences.Reviews.as_view()),
    path("drafts/", sentences.Drafts.as_view()),
    path("flags/", sentences.Flags.as_view()),
    path("jobs/", jobs.Jobs.as_view()),
    path("jobs/<int:id>/", jobs.OneJob.as_view()),
    path("experiments/", jobs.Experiments.as_view()),
    path("experiments/<int:id>/", jobs.OneExperiment.as_view()),
    path("releases/", releases.Releases.as_view()),
    path("releases/<int:id>/", releases.OneRelease.as_view()),
    path("releases/<int:id>/files/<path:name>", releases.ReleaseFile.as_view()),
]

urlpatterns = [
    path("", reference.page, name="api-docs"),
    path("schema/", reference.schema, name="api-schema"),
    path("projects/", projects.Projects.as_view()),
    path("projects/<str:project>/", include(project_patterns)),
]
