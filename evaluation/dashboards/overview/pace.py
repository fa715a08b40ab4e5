"""Finals by day, and the day on which the rest will be final at that pace."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import Enum
from zoneinfo import ZoneInfo

from corpus.base.days import start_of
from evaluation.dashboards.overview.finals import Finals

PACE_DAYS = 14  # whole weeks, so that weekends weigh as they will
WEEK = 7
FEWEST_WORKING_DAYS = 3
FEWEST_FINALS = 20
LONGEST_FORECAST = 730  # days
NOTABLE_CHANGE = 0.25  # of the last week's pace against the whole


class Outlook(Enum):
    DONE = "done"
    TOO_EARLY = "too_early"
    PAUSED = "paused"
    FAR_OFF = "far_off"
    DATED = "dated"


@dataclass(frozen=True, slots=True)
class Day:
    date: date
    by_author: Counter[int | None]

    @property
    def finals(self) -> int:
        return self.by_author.total()


@dataclass(frozen=True, slots=True)
class Forecast:
    outlook: Outlook
    per_day: float = 0
    days: int = 0  # that the pace was measured over, idle ones too
    idle_days: int = 0
    finish: date | None = None
    finish_at_last_weeks_pace: date | None = None  # only where that is notably different

    @property
    def is_rough(self) -> bool:
        """It has not seen a whole week, and so perhaps no weekend."""
        return self.days < WEEK


def days_until(now: datetime, zone: ZoneInfo, finals: Finals) -> list[Day]:
    """The days that the pace is measured over, and then today."""
    today = now.astimezone(zone).date()
    days = [Day(today - timedelta(days=back), Counter()) for back in range(PACE_DAYS, -1, -1)]
    starts = [start_of(day, zone).timestamp() for day in (*(day.date for day in days), today + timedelta(days=1))]
    for quarter, author_id, count in finals.recent:
        index = bisect_right(starts, quarter) - 1
        if 0 <= index < len(days):
            days[index].by_author[author_id] += count
    return days


def forecast(days: Sequence[Day], first_day: date | None, remaining: int) -> Forecast:
    """`first_day` is that of the project's first final. Today is not over, so it is no part of the pace."""
    *past, today = days
    if not remaining:
        return Forecast(Outlook.DONE)
    if first_day is None:
        return Forecast(Outlook.TOO_EARLY)
    if not any(day.finals for day in days[-WEEK - 1 :]):
        return Forecast(Outlook.PAUSED)
    counts = [day.finals for day in past if day.date >= first_day]
    working_days = sum(map(bool, counts))
    if working_days < FEWEST_WORKING_DAYS or sum(counts) < FEWEST_FINALS:
        return Forecast(Outlook.TOO_EARLY)
    per_day = sum(counts) / len(counts)
    finish = _finish(today.date, remaining, per_day)
    last_week_per_day = sum(counts[-WEEK:]) / len(counts[-WEEK:])
    has_changed = abs(last_week_per_day - per_day) > NOTABLE_CHANGE * per_day
    other_finish = _finish(today.date, remaining, last_week_per_day) if has_changed else None
    return Forecast(
        Outlook.DATED if finish else Outlook.FAR_OFF,
        per_day,
        len(counts),
        len(counts) - working_days,
        finish,
        other_finish if other_finish != finish else None,
    )


def _finish(today: date, remaining: int, per_day: float) -> date | None:
    if remaining > per_day * LONGEST_FORECAST:
        return None
    return today + timedelta(days=math.ceil(remaining / per_day))
