import random

import pytest

from benchmarks.rate_intervals import coverage
from evaluation.study import intervals


def test_wilsons_interval_and_students_t_have_their_textbook_values():
    assert intervals.wilson(0.2, 50, 1.96) == pytest.approx((0.1124, 0.3304), abs=1e-4)
    assert [intervals.t_percentile(n) for n in (4, 11, 30, 120)] == pytest.approx([2.776, 2.201, 2.042, 1.98], abs=2e-3)


def test_the_same_share_is_less_sure_when_it_comes_from_few_documents():
    spread_low, spread_high = intervals.interval([10] * 10, [50] * 10)
    low, high = intervals.interval([50, 50] + [0] * 8, [50] * 10)
    assert high - low > 4 * (spread_high - spread_low)
    assert intervals.interval([10] * 4, [50] * 4) is None


def test_an_interval_holds_its_share_and_is_never_a_point():
    rng = random.Random(1)
    for _case in range(1000):
        sizes = [rng.choice([1, 2, 40, 5000]) for _document in range(rng.randint(5, 12))]
        hits = [rng.choice([0, 0, size, rng.randint(0, size)]) for size in sizes]
        low, high = intervals.interval(hits, sizes)
        assert 0 <= low <= sum(hits) / sum(sizes) <= high <= 1 and low < high


def test_intervals_cover_the_true_rate_where_counting_sentences_does_not():
    found = coverage(documents=10, rate=0.3, correlation=0.2, trials=400, seed=7)
    assert 0.92 < found.chengwen < 0.99 and found.by_sentence < 0.6
