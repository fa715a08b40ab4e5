"""All addresses. Each app lists its own, and most lie under /projects/NAME/."""

from django.urls import include, path

from annotation import urls as annotation
from chengwen.demo import switching
from chengwen.server.stylesheet import stylesheet
from chengwen.server.views import health
from corpus import urls as corpus
from evaluation import urls as evaluation
from llm_jobs import urls as llm_jobs

project_patterns = [
    *corpus.project_patterns,
    *annotation.project_patterns,
    *llm_jobs.project_patterns,
    *evaluation.project_patterns,
]

urlpatterns = [
    path("health/", health),
    path("demo/switch/", switching.switch, name="switch-sample-role"),
    path("styles.css", stylesheet, name="stylesheet"),
    path("api/", include("chengwen.api.urls")),
    *corpus.site_patterns,
    *annotation.site_patterns,
    *llm_jobs.site_patterns,
    path("projects/<str:name>/", include(project_patterns)),
]
