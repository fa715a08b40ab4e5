"""How numbers, days and money are written."""

from datetime import date

import pytest
from django.template import Context, Template
from django.template.loader import render_to_string
from django.utils import translation

from llm_jobs.llm.budgets import Spending, money


@pytest.mark.parametrize(("language", "expected"), [("en", "271,033 January 4"), ("zh-hans", "271,033 1月4日")])
def test_both_languages_group_digits_and_pad_no_month(language, expected):
    template = Template('{{ 271033|floatformat:"g" }} {{ day|date:"MONTH_DAY_FORMAT" }}')
    with translation.override(language):
        assert template.render(Context({"day": date(2027, 1, 4)})) == expected


@pytest.mark.parametrize(
    ("millionths", "expected"),
    [(0, "¥0.00"), (1, "¥0.000001"), (1_520, "¥0.00152"), (13_585, "¥0.0136"), (99_999, "¥0.10"), (217_360, "¥0.22")],
)
def test_a_small_cost_has_three_significant_digits(millionths, expected):
    assert money(millionths) == expected


def test_one_call_is_singular():
    spend = Spending(calls=1, unpriced=0, known=0, tokens=640, audio_ms=0)
    assert render_to_string("drafting/spend.html", {"spend": spend}).strip() == "1 call, 640 tokens, cost: ¥0.00."
