"""The figures that read a whole project, each with the size up to which a page can wait for it."""

from dataclasses import dataclass
from typing import Any

from annotation import progress
from corpus.models import Project
from evaluation import behind, privacy, ratings, snapshot, standings
from evaluation.behind import Behind
from evaluation.charts import Chart
from evaluation.summaries import Figures
from evaluation.tables import Table


@dataclass(frozen=True, slots=True)
class Outcomes:
    drafters: list[progress.DrafterRecord]
    authors: list[tuple[str | None, int]]


@dataclass(frozen=True, slots=True)
class Agreement:
    report: dict[str, Any]
    behind: dict[str, Behind]


@dataclass(frozen=True, slots=True)
class Statistics:
    finals: int
    sections: list[tuple[Table, Chart | None]]


def _outcomes(project: Project) -> Outcomes:
    return Outcomes(progress.by_drafter(project), progress.by_author(project))


def _agreement(project: Project) -> Agreement:
    items = ratings.items_of(project)
    return Agreement(standings.with_agreement(project, items), behind.index(items))


def _statistics(project: Project) -> Statistics:
    found = snapshot.statistics(project)
    finals, charts = found.all.counts["sentences"], found.charts()
    tables = found.tables() if finals else [found.of_documents(), found.of_speakers()]
    return Statistics(finals, [(table, charts.get(table.key)) for table in tables])


def _mentions(project: Project) -> list[privacy.Found]:
    return [found for found in privacy.survey(project).found.values() if found.count]


OUTCOMES = Figures(f"{__name__}.OUTCOMES", _outcomes, Outcomes, 50_000)
AGREEMENT = Figures(f"{__name__}.AGREEMENT", _agreement, Agreement, 2_000)
STATISTICS = Figures(f"{__name__}.STATISTICS", _statistics, Statistics, 10_000)
MENTIONS = Figures(f"{__name__}.MENTIONS", _mentions, list[privacy.Found], 5_000, quotes=True)
