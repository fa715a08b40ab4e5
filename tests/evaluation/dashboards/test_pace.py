from collections import Counter
from datetime import date, timedelta

import pytest

from evaluation.dashboards.overview import cards, pace, plots
from evaluation.dashboards.overview.pace import Outlook

TODAY = date(2026, 3, 16)


def forecast(counts, remaining=100, began=None):
    """`counts` end with today's. The project's first final is on the first of those days, or `began` days ago."""
    padded = [0] * (15 - len(counts)) + counts
    days = [pace.Day(TODAY - timedelta(days=14 - n), Counter({1: count})) for n, count in enumerate(padded)]
    return pace.forecast(days, TODAY - timedelta(days=began or len(counts) - 1), remaining)


def test_idle_days_slow_the_pace_and_today_is_no_part_of_it():
    found = forecast([14, 14, 14, 14, 14, 0, 0] * 2 + [999])
    assert (found.per_day, found.idle_days, found.finish) == (10, 4, TODAY + timedelta(days=10))
    assert not found.is_rough and found.finish_at_last_weeks_pace is None


def test_days_before_the_first_final_are_not_idle_and_a_short_start_is_rough():
    found = forecast([10, 10, 10, 0])
    assert (found.per_day, found.days, found.is_rough) == (10, 3, True)


def test_a_changed_pace_gives_a_second_date():
    found = forecast([5] * 7 + [20] * 7 + [0])
    assert (found.finish, found.finish_at_last_weeks_pace) == (TODAY + timedelta(days=8), TODAY + timedelta(days=5))


@pytest.mark.parametrize(
    ("counts", "options", "outlook"),
    [
        ([500, 500, 500], {}, Outlook.TOO_EARLY),
        ([3, 3, 3, 3, 0], {}, Outlook.TOO_EARLY),
        ([50] * 7 + [0] * 8, {}, Outlook.PAUSED),
        ([0], {"began": 90}, Outlook.PAUSED),
        ([10, 10, 10, 0], {"remaining": 10**9}, Outlook.FAR_OFF),
        ([0], {"remaining": 0}, Outlook.DONE),
    ],
)
def test_no_date_is_given_that_the_days_do_not_bear_out(counts, options, outlook):
    found = forecast(counts, **options)
    assert (found.outlook, found.finish) == (outlook, None)


def test_rounding_never_makes_some_into_none_or_all():
    assert [cards.share(part, 1000) for part in (0, 1, 500, 999, 1000)] == ["0%", "<1%", "50%", ">99%", "100%"]
    assert [plots.short_number(n) for n in (999, 1234, 9960)] == ["999", "1.2k", "10k"]
    assert [plots.round_ceiling(value) for value in (0, 3.2, 10, 10.1, 130)] == [1, 4, 10, 20, 200]
