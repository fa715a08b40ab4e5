import re
from itertools import repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.text import patterns
from annotation.text.patterns import Pattern
from corpus.base.errors import Refusal

SHORT = st.text("他她a.\\(𠮷", max_size=3)


@given(st.text("他她a.\\(𠮷", max_size=12), SHORT.filter(bool), SHORT)
def test_literal_text_is_replaced_as_a_string_would_replace_it(text, old, new):
    assert patterns.replaced(text, Pattern(old, is_regex=False).hits(text, new)) == text.replace(old, new)


@pytest.mark.parametrize(
    ("expression", "new"), [(r"(.)\1+", r"\1"), (r"(?<![。？])$", "。"), (r"(?P<n>\d+)块", r"\g<n>元")]
)
def test_a_regular_expression_replaces_as_pythons_does(expression, new):
    text = "𠮷我我我花了30块"
    assert patterns.replaced(text, Pattern(expression, True).hits(text, new)) == re.sub(expression, new, text) != text


@pytest.mark.parametrize(
    "expression",
    [
        "(",
        "a{2,1}",
        r"\p{Nonsense}",
        "(?au)a",
        "(?V0)(?V1)",
        "(?R)",
        "(a(?1))",
        "(?x)(a{9 9 9})",
        "a{99999}",
        "(a{1000}){1000}",
        "(" * 20 + "a" + ")+" * 20,
    ],
)
def test_an_expression_that_is_wrong_or_would_fill_the_memory_is_refused(expression):
    with pytest.raises(Refusal):
        Pattern(expression, is_regex=True)


def test_a_backward_search_replaces_in_place_and_a_hit_that_ends_before_it_begins_is_refused():
    assert patterns.replaced("我的和你的。", Pattern("(?r)的", True).hits("我的和你的。", "之")) == "我之和你之。"
    with pytest.raises(Refusal):
        Pattern(r"的(?=书\K)", True).hits("我的书", "之")


def test_everyday_expressions_are_accepted():
    pattern = Pattern(r"(\p{Han}{1,4})\1{2,}|(\d{3})+-\d{11}|(?i:ok)", is_regex=True)
    assert pattern.found_in([(1, "那个那个那个", None), (2, "那个那个", "那个"), (3, "好", "OK")]) == [1, 3]


@pytest.mark.parametrize("length", [80, 12])
def test_the_time_limit_stops_one_endless_match_and_many_slow_ones(monkeypatch, length):
    monkeypatch.setattr(patterns, "TIME_LIMIT", 0.05)
    text = "a" * length + "!"
    with pytest.raises(Refusal, match="was stopped"):
        Pattern("(a|aa)+$", is_regex=True).found_in(repeat((1, text)))
    replacing = Pattern("(a|aa)+$", is_regex=True)
    with pytest.raises(Refusal, match="was stopped"):
        for _text in range(10**6):
            replacing.hits(text)


def test_the_time_limit_of_a_search_includes_reading_its_rows(monkeypatch):
    monkeypatch.setattr(patterns, "TIME_LIMIT", 0.05)
    with pytest.raises(Refusal, match="was stopped"):
        Pattern("a", is_regex=True).found_in(repeat((1, None)))


@pytest.mark.parametrize("new", [r"\2", r"\g<x>", "a\\", r"\q", r"\U99999999", r"\1" * 99])
def test_a_replacement_that_does_not_fit_is_refused(new):
    with pytest.raises(Refusal):
        Pattern("(.+)", is_regex=True).hits("好" * 60, new)
