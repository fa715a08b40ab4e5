"""The figures that read a whole project, each with the size up to which a page can wait for it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.utils import timezone

from annotation.sentences import progress
from corpus.models import Project
from evaluation.agreement import drilldown, ratings, reviewer_stats
from evaluation.agreement.drilldown import Drilldown
from evaluation.dashboards.cache import Figures
from evaluation.display.charts import Chart
from evaluation.display.tables import Table
from evaluation.models import Summary
from evaluation.privacy import pii_survey
from evaluation.statistics import snapshot
from llm_jobs.engine import jobs
from llm_jobs.models import Job


@dataclass(frozen=True, slots=True)
class Outcomes:
    drafters: list[progress.DrafterRecord]
    authors: list[tuple[str | None, int]]


@dataclass(frozen=True, slots=True)
class Agreement:
    report: dict[str, Any]
    behind: dict[str, Drilldown]


@dataclass(frozen=True, slots=True)
class Statistics:
    finals: int
    sections: list[tuple[Table, Chart | None]]


def _outcomes(project: Project) -> Outcomes:
    return Outcomes(progress.by_drafter(project), progress.by_author(project))


def _agreement(project: Project) -> Agreement:
    items = ratings.items_of(project)
    index: dict[str, Drilldown] = {}
    report = reviewer_stats.with_agreement(project, items, index)
    return Agreement(report, index | drilldown.index(items, list(report["labels"]["per_label"])))


def _statistics(project: Project) -> Statistics:
    found = snapshot.statistics(project)
    finals, charts = found.all.counts["sentences"], found.charts()
    tables = found.tables() if finals else [found.of_documents(), found.of_speakers()]
    return Statistics(finals, [(table, charts.get(table.key)) for table in tables])


def _mentions(project: Project) -> list[pii_survey.Found]:
    return [found for found in pii_survey.survey(project).found.values() if found.count]


OUTCOMES = Figures("evaluation.figures.OUTCOMES", _outcomes, Outcomes, 50_000)
AGREEMENT = Figures("evaluation.figures.AGREEMENT", _agreement, Agreement, 2_000)
STATISTICS = Figures("evaluation.figures.STATISTICS", _statistics, Statistics, 10_000)
MENTIONS = Figures("evaluation.figures.MENTIONS", _mentions, list[pii_survey.Found], 5_000, quotes=True)
BY_NAME: dict[str, Figures[Any]] = {figures.name: figures for figures in (OUTCOMES, AGREEMENT, STATISTICS, MENTIONS)}


def remaining(job: Job) -> int:
    return 1


def run(job: Job, config: None, carry_on: Callable[[], bool]) -> None:
    """The job that stores a large project's figures."""
    own = Summary.objects.filter(job=job)  # an erasure deletes the row, and then nothing is stored
    for name in own.values_list("figures", flat=True):
        figures, began = BY_NAME[name], timezone.now()
        with jobs.kept_alive(carry_on):
            basis, value = figures.basis(job.project), figures.adapter.dump_json(figures.compute(job.project))
        own.update(value=value.decode(), basis=basis, made_at=began, took=timezone.now() - began)
