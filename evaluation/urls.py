from django.urls import path

from evaluation.views import agreement, experiments, privacy, project, releases, statistics, studies, training

project_patterns = [
    path("", project.overview, name="overview"),
    path("agreement/", agreement.dashboard, name="agreement"),
    path("agreement/sentences/", agreement.behind, name="behind"),
    path("documents/statistics/", statistics.statistics, name="statistics"),
    path("documents/personal-data/", privacy.personal_data, name="personal-data"),
    path("documents/<int:pk>/erase/", privacy.erase, name="erase"),
    path("documents/erased/", privacy.erased, name="erased"),
    path("experiments/", experiments.experiments, name="experiments"),
    path("experiments/<int:pk>/", experiments.experiment, name="experiment"),
    path("experiments/<int:pk>/sentences/", experiments.predictions, name="predictions"),
    path("experiments/<int:pk>/rate/", studies.rate, name="rate"),
    path("experiments/training/", training.trainings, name="trainings"),
    path("experiments/training/<int:pk>/", training.training, name="training"),
    path("export/", releases.export, name="export"),
    path("export/dump.jsonl", releases.download_dump, name="dump"),
    path("export/<int:pk>.zip", releases.download, name="download-zip"),
    path("export/<int:pk>/<path:file_name>", releases.download, name="download"),
]
