from typing import Any

from django.http import HttpRequest
from django.urls import path
from django.utils.module_loading import import_string

from corpus.accounts.access import View
from evaluation.views import (
    agreement,
    concordance,
    erasure,
    frequent_edits,
    glossary_offers,
    own_work,
    privacy,
    project,
    project_list,
    project_settings,
    release_changes,
    releases,
    statistics,
    studies,
    summaries,
    training,
    work,
)


def _lazy_experiments_view(name: str) -> View:
    """Loaded at the first request, since the metrics take 20 MB that most servers never need."""

    def view(request: HttpRequest, **url_arguments: Any) -> Any:
        return import_string(f"evaluation.views.experiments.{name}")(request, **url_arguments)

    return view


site_patterns = [path("", project_list.home, name="home")]

project_patterns = [
    path("", project.overview, name="overview"),
    path("settings/", project_settings.general, name="settings"),
    path("own-work/", own_work.own_work, name="own-work"),
    path("own-work/read/", own_work.mark_read, name="feedback-read"),
    path("corrections/", project.corrections, name="corrections-table"),
    path("work/", work.work_by_person, name="work"),
    path("summaries/renew/", summaries.renew, name="renew-summary"),
    path("agreement/", agreement.dashboard, name="agreement"),
    path("agreement/sentences/", agreement.sentences, name="agreement-sentences"),
    path("guideline/glossary/offers/", glossary_offers.offers, name="glossary-offers"),
    path("documents/statistics/", statistics.statistics, name="statistics"),
    path("corpus/concordance/", concordance.page, name="concordance"),
    path("corpus/edits/", frequent_edits.edits, name="frequent-edits"),
    path("corpus/label-rates/", statistics.rates, name="label-rates"),
    path("documents/personal-data/", privacy.personal_data, name="personal-data"),
    path("documents/<int:pk>/erase/", erasure.erase, name="erase"),
    path("documents/erased/", erasure.erased, name="erased"),
    path("experiments/", _lazy_experiments_view("experiments"), name="experiments"),
    path("experiments/<int:pk>/", _lazy_experiments_view("experiment"), name="experiment"),
    path("experiments/<int:pk>/sentences/", _lazy_experiments_view("predictions"), name="predictions"),
    path("experiments/<int:pk>/predictions.zip", _lazy_experiments_view("download"), name="download-predictions"),
    path("experiments/<int:pk>/rate/", studies.rate, name="rate"),
    path("experiments/training/", training.trainings, name="trainings"),
    path("experiments/training/retrain/", training.start_retraining, name="start-retraining"),
    path("experiments/training/<int:pk>/", training.training, name="training"),
    path("export/", releases.export, name="export"),
    path("export/changes/", release_changes.pending, name="pending-changes"),
    path("export/changes/<int:pk>/", release_changes.of_release, name="release-changes"),
    path("export/dump.jsonl", releases.download_dump, name="dump"),
    path("export/<int:pk>.zip", releases.download, name="download-zip"),
    path("export/<int:pk>/<path:file_name>", releases.download, name="download"),
]
