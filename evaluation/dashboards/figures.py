"""The figures that read a whole project, each with the size up to which a page can wait for it.

A large project's are stored as JSON, in which a field's key is its alias, or else its name.
"""

import hashlib
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from annotation.text.word_replacements import HabitualReplacement
from corpus.models import Project
from evaluation.agreement import drilldown, ratings, reviewer_stats
from evaluation.agreement.drilldown import Drilldown
from evaluation.dashboards.cache import Figures
from evaluation.dashboards.overview import figures as overview_figures
from evaluation.dashboards.overview.figures import OverviewFigures
from evaluation.privacy import pii_survey
from evaluation.privacy.pii_survey import Finding
from evaluation.releases.changes import finding
from evaluation.statistics import glossary_offers


@dataclass(frozen=True, slots=True)
class AgreementFigures:
    report: dict[str, Any]
    drilldowns: Annotated[dict[str, Drilldown], Field(alias="behind")]  # by `drilldown.link_key`


@dataclass(frozen=True, slots=True)
class PendingChanges:
    changes: finding.Changes | None  # None if there is no release to compare with


class _SinceLatestRelease(Figures[PendingChanges]):
    def basis(self, project: Project) -> str:
        latest = finding.latest(project)
        return hashlib.sha256(f"{super().basis(project)} {latest and latest.pk}".encode()).hexdigest()


def _pending_changes(project: Project) -> PendingChanges:
    return PendingChanges(finding.pending(project))


def _agreement(project: Project) -> AgreementFigures:
    items = ratings.items_of(project)
    drilldowns: dict[str, Drilldown] = {}
    report = reviewer_stats.full_report(project, items, drilldowns)
    drilldowns |= drilldown.by_link(items, list(report["labels"]["per_label"]))
    return AgreementFigures(report, drilldowns)


def _mentions(project: Project) -> list[Finding]:
    return [finding for finding in pii_survey.survey(project).findings.values() if finding.count]


# The names look like import paths, but nothing imports them. They are stored in Summary rows, and must keep their
# values wherever this module moves.
OVERVIEW = Figures(
    "evaluation.figures.OUTCOMES", overview_figures.of_project, OverviewFigures, max_sentences_without_job=500
)
AGREEMENT = Figures("evaluation.figures.AGREEMENT", _agreement, AgreementFigures, max_sentences_without_job=2_000)
MENTIONS = Figures(
    "evaluation.figures.MENTIONS", _mentions, list[Finding], max_sentences_without_job=5_000, quotes_transcripts=True
)
OFFERS = Figures(
    "evaluation.figures.OFFERS",
    glossary_offers.find,
    list[HabitualReplacement],
    max_sentences_without_job=5_000,
    quotes_transcripts=True,
    leaves_out_held_out_and_personal=True,
)
PENDING_CHANGES = _SinceLatestRelease(
    "evaluation.figures.PENDING_CHANGES",
    _pending_changes,
    PendingChanges,
    max_sentences_without_job=5_000,
    quotes_transcripts=True,
    leaves_out_held_out_and_personal=True,
)
BY_NAME: dict[str, Figures[Any]] = {
    figures.name: figures for figures in (OVERVIEW, AGREEMENT, MENTIONS, OFFERS, PENDING_CHANGES)
}
