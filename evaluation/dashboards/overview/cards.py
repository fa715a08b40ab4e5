"""The Overview's figures as its cards show them: in the reader's time zone, and each with the list that it counts."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from django.utils.html import format_html

from annotation.answers import drafter_name
from annotation.web.figure_filters import NOBODY
from corpus.base.days import Period
from corpus.base.i18n import _
from corpus.projects.label_names import label_name
from evaluation.dashboards.overview import agreement, pace, plots
from evaluation.dashboards.overview.figures import OverviewFigures
from evaluation.dashboards.overview.situation import Situation
from evaluation.display.tables import Table
from evaluation.statistics import corrections
from llm_jobs.llm import budgets

PEOPLE_SHOWN = 8


class Link(NamedTuple):
    text: str
    url: str  # empty where there is nothing to list

    @property
    def html(self) -> str:
        return format_html('<a href="{}">{}</a>', self.url, self.text) if self.url else self.text


class PersonRow(NamedTuple):
    name: str
    week: Link
    finals: Link
    hours: str


class DrafterRow(NamedTuple):
    name: str
    model: str
    finals: Link
    outcomes: list[Link]
    changed: str


@dataclass(frozen=True)
class Cards:
    situation: Situation
    figures: OverviewFigures
    measured_at: datetime
    zone: ZoneInfo

    @cached_property
    def _sentences_url(self) -> str:
        return self.situation.url("sentences")

    def _link(self, count: int, text: str = "", **filters: Any) -> Link:
        return Link(text or f"{count:,}", f"{self._sentences_url}?{urlencode(filters)}" if count else "")

    def _day_of(self, time: datetime | None) -> date | None:
        return time.astimezone(self.zone).date() if time else None

    @cached_property
    def days(self) -> list[pace.Day]:
        return pace.days_until(self.measured_at, self.zone, self.figures.finals)

    @cached_property
    def forecast(self) -> pace.Forecast:
        first_day = self._day_of(self.figures.finals.first_at)
        return pace.forecast(self.days, first_day, self.situation.progress.remaining)

    @property
    def today(self) -> date:
        return self.days[-1].date

    @property
    def last_final_on(self) -> date | None:
        return self._day_of(self.figures.finals.last_at)

    @property
    def has_recent_finals(self) -> bool:
        return any(day.finals for day in self.days)

    @property
    def day_bars(self) -> list[plots.Bar]:
        columns = []
        for day in self.days:
            url = self._link(day.finals, **Period(day.date, day.date, self.zone).query).url if day.finals else ""
            columns.append((day.finals, str(day.date.day), f"{day.date}: {day.finals:,}", url))
        return plots.bars(columns)

    @cached_property
    def people(self) -> list[PersonRow]:
        """The busiest of the last week come first."""
        week = self.days[-pace.WEEK :]
        in_week = sum((day.by_author for day in week), Counter())
        period = Period(week[0].date, week[-1].date, self.zone).query
        workers = self.figures.effort.workers
        names: dict[int | None, str | None] = {pk: worker.name for pk, worker in workers.items()}
        names |= {author.id: author.name for author in self.figures.finals.authors}
        finals = Counter({author.id: author.finals for author in self.figures.finals.authors})
        return [
            PersonRow(
                names[pk] or _("imported as final"),
                self._link(in_week[pk], final_by=pk or NOBODY, **period),
                self._link(finals[pk], final_by=pk or NOBODY),
                hours(workers[pk].hours) if pk in workers else "–",
            )
            for pk in sorted(names, key=lambda pk: (-in_week[pk], -finals[pk], names[pk] or ""))
        ]

    @property
    def first_people(self) -> list[PersonRow]:
        return self.people[:PEOPLE_SHOWN]

    @property
    def other_people(self) -> list[PersonRow]:
        return self.people[PEOPLE_SHOWN:]

    @property
    def drafters(self) -> list[DrafterRow]:
        rows = []
        for record in self.figures.drafts.drafters:
            tally = record.tally
            filters = {"stage": "final", "drafter": record.drafter, "model": record.model}
            outcomes = [
                self._link(count, f"{share(count, tally.finals)} ({count:,})", **filters, outcome=outcome)
                for outcome, count in zip(corrections.OUTCOMES, tally.outcomes, strict=True)
            ]
            finals = self._link(tally.finals, **filters)
            changed = share(tally.changed, tally.characters)
            rows.append(DrafterRow(drafter_name(record.drafter), record.model, finals, outcomes, changed))
        return rows

    @cached_property
    def corrections_plot(self) -> plots.LinePlot | None:
        drafts = self.figures.drafts
        if not drafts.has_trend:
            return None
        series = [(line.name, [self._spot(point) for point in line.points]) for line in drafts.lines]
        points = [point for line in drafts.lines for point in line.points]
        highest = plots.round_ceiling(max(point.tally.changed_percent for point in points))
        rules = [(value, f"{value:g}%") for value in (0, highest / 2, highest)]
        first = self._day_of(min(point.first_at for point in points))
        last = self._day_of(max(point.last_at for point in points))
        marks = [(line.start / drafts.finals, line.change) for line in drafts.lines if line.change]
        return plots.lines(_("Changes to drafts over time"), series, rules, (str(first), str(last)), marks)

    def _spot(self, point: corrections.Point) -> plots.Spot:
        tally = point.tally
        title = f"{share(tally.changed, tally.characters)} · {_dates(point, self.zone)} · n = {tally.finals:,}"
        across = point.place / self.figures.drafts.finals
        return plots.Spot(across, tally.changed_percent, title, tally.finals < corrections.LEAST_FINALS)

    @property
    def corrections_legend(self) -> dict[str, int]:
        return {trace.name: trace.colour for trace in self.corrections_plot.traces} if self.corrections_plot else {}

    @property
    def agreement_plot(self) -> plots.LinePlot | None:
        periods = self.figures.agreement.periods
        if len(periods) < 2:
            return None
        first, last = periods[0].start, periods[-1].start
        url = self.situation.url("agreement-sentences")
        spots = [
            plots.Spot(
                (period.start - first) / (last - first),
                period.alpha,
                f"{period.start}: α = {period.alpha:.2f} · n = {period.sentences:,}",
                period.sentences < agreement.FEWEST_SENTENCES,
                f"{url}?from={period.start}",
            )
            for period in periods
        ]
        lowest = min(math.floor(2 * min(period.alpha for period in periods)) / 2, 0)
        rules = [(value, f"{value:.1f}") for value in (lowest, agreement.RELIABLE, 1)]
        return plots.lines(_("Agreement over time"), [("α", spots)], rules, (str(first), str(last)))

    @property
    def disputed_label_name(self) -> str:
        disputed = self.figures.agreement.disputed_label
        return label_name(self.situation.project.scheme.by_code[disputed.code]) if disputed else ""

    @property
    def same_labels(self) -> str:
        return share(self.figures.agreement.same_labels or 0, 1)

    @property
    def hours_spent(self) -> str:
        return hours(self.figures.effort.hours)

    @property
    def hours_to_come(self) -> str:
        estimate = self.figures.effort.hours_to_come
        if estimate is None:
            return ""
        return hours(estimate) if estimate < 10 else f"{float(f'{estimate:.2g}'):,.0f}"

    @property
    def cost_per_final(self) -> str:
        finals = self.situation.progress.counts["final"]
        return self.figures.effort.spent.per(finals) if finals else ""

    @property
    def budget_left(self) -> str:
        left = self.figures.effort.budget_left
        return "" if left is None else budgets.money(left)


def corrections_table(drafts: corrections.Corrections, zone: ZoneInfo) -> Table:
    header = [_("Drafts from"), _("Became final"), _("Finals"), _("Characters changed"), _("Accepted")]
    rows: list[list[str | int]] = []
    for line in drafts.lines:
        for point in line.points:
            tally = point.tally
            shares = share(tally.changed, tally.characters), share(tally.accepted, tally.finals)
            rows.append([line.name, _dates(point, zone), tally.finals, *shares])
    return Table("corrections", _("Changes to drafts, point by point"), header, rows)


def _dates(point: corrections.Point, zone: ZoneInfo) -> str:
    first, last = (time.astimezone(zone).date() for time in (point.first_at, point.last_at))
    return str(first) if first == last else f"{first} – {last}"


def share(part: float, whole: float) -> str:
    """In whole percent. Only none is 0%, and only all is 100%."""
    percent = round(100 * part / whole)
    if percent == 0 and part:
        return "<1%"
    return ">99%" if percent == 100 and part < whole else f"{percent}%"


def hours(value: float) -> str:
    return "<0.1" if 0 < value < 0.05 else f"{value:,.1f}"
