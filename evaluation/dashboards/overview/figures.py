"""All that a lead's Overview reads from the whole project."""

from dataclasses import dataclass

from corpus.models import Project
from evaluation.dashboards.overview import agreement, effort, finals
from evaluation.statistics import corrections


@dataclass(frozen=True, slots=True)
class OverviewFigures:
    finals: finals.Finals
    drafts: corrections.Corrections
    agreement: agreement.Agreement
    effort: effort.Effort


def of_project(project: Project) -> OverviewFigures:
    counted, drafted = finals.of_project(project)
    return OverviewFigures(
        counted, corrections.of_finals(drafted), agreement.of_project(project), effort.of_project(project)
    )
