"""Agreement coefficients, as pure functions.

Each takes a tally: every distinct unit (the ratings that one item got), with how often it occurs. That keeps
the cost, and that of intervals, down to the number of distinct patterns. None means undefined, never 0 or 1.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations
from statistics import quantiles
from typing import Any

RESAMPLES = 300

Tally = Mapping[tuple[Any, ...], float]
Statistic = Callable[[Tally], float | None]


@dataclass(frozen=True, slots=True)
class Figure:
    """A statistic's value over `n` items, and the ends of its 95% interval."""

    value: float | None
    n: int
    low: float | None = None
    high: float | None = None


def nominal(first: object, second: object) -> float:
    """The distance between categories."""
    return float(first != second)


def masi(first: frozenset[str], second: frozenset[str]) -> float:
    """Passonneau's distance between sets. Two empty sets agree: both say "no errors"."""
    if first == second:
        return 0.0
    shared = len(first & second)
    is_subset = shared == min(len(first), len(second))
    monotonicity = 2 / 3 if is_subset else 1 / 3
    jaccard = shared / len(first | second)
    return 1 - jaccard * monotonicity


def alpha(units: Tally, distance: Callable[[Any, Any], float] = nominal) -> float | None:
    """Krippendorff's alpha. A unit with a single rating pairs with nothing, and does not count."""
    frequencies: dict[Any, float] = defaultdict(float)
    observed = 0.0
    for unit, weight in units.items():
        if len(unit) > 1:
            observed += weight * 2 * sum(distance(a, b) for a, b in combinations(unit, 2)) / (len(unit) - 1)
            for value in unit:
                frequencies[value] += weight
    expected = 2 * sum(frequencies[a] * frequencies[b] * distance(a, b) for a, b in combinations(frequencies, 2))
    if not expected:
        return None
    return 1 - (sum(frequencies.values()) - 1) * observed / expected


def raw(units: Tally) -> float | None:
    """The share of an item's pairs of ratings that are equal, averaged over the items."""
    paired = {unit: weight for unit, weight in units.items() if len(unit) > 1}
    if not paired:
        return None
    weighted_shares = []
    for unit, weight in paired.items():
        equal_pairs = sum(a == b for a, b in combinations(unit, 2))
        weighted_shares.append(weight * equal_pairs * 2 / (len(unit) * (len(unit) - 1)))
    return sum(weighted_shares) / sum(paired.values())


def fleiss(units: Tally) -> float | None:
    """Fleiss' kappa."""
    shares: dict[Any, float] = defaultdict(float)
    for unit, weight in units.items():
        if len(unit) > 1:
            for value in unit:
                shares[value] += weight / len(unit)
    observed = raw(units)
    if len(shares) < 2 or observed is None:
        return None
    chance = sum(share**2 for share in shares.values()) / sum(shares.values()) ** 2
    return (observed - chance) / (1 - chance)


def cohen(pairs: Tally) -> float | None:
    """Cohen's kappa, for units of (first rater's value, second rater's value)."""
    firsts: dict[Any, float] = defaultdict(float)
    seconds: dict[Any, float] = defaultdict(float)
    for (first, second), weight in pairs.items():
        firsts[first] += weight
        seconds[second] += weight
    observed = raw(pairs)
    if len({*firsts, *seconds}) < 2 or observed is None:
        return None
    chance = sum(weight * seconds[value] for value, weight in firsts.items()) / sum(pairs.values()) ** 2
    return (observed - chance) / (1 - chance)


def mean_cohen(units: Tally) -> float | None:
    """For ratings of (rater, value): the mean of each two raters' kappa, weighted by the items that they share."""
    by_raters: dict[tuple[Any, Any], dict[tuple[Any, ...], float]] = defaultdict(lambda: defaultdict(float))
    for unit, weight in units.items():
        for (first_rater, first_value), (second_rater, second_value) in combinations(sorted(unit), 2):
            by_raters[first_rater, second_rater][first_value, second_value] += weight
    weights_and_kappas = []
    for pairs in by_raters.values():
        if (kappa := cohen(pairs)) is not None:
            weights_and_kappas.append((sum(pairs.values()), kappa))
    if not weights_and_kappas:
        return None
    total_weight = sum(weight for weight, _kappa in weights_and_kappas)
    return sum(weight * kappa for weight, kappa in weights_and_kappas) / total_weight


def ratio(units: Tally) -> float | None:
    """For units of (part, whole): the pooled share."""
    parts = sum(weight * part for (part, _whole), weight in units.items())
    wholes = sum(weight * whole for (_part, whole), weight in units.items())
    return parts / wholes if wholes else None


def figure(statistic: Statistic, units: Counter[Any]) -> Figure:
    """The statistic with its 95% interval, from a seeded Bayesian bootstrap over the items."""
    value = statistic(units)
    n = units.total()
    if value is None or n < 2:
        return Figure(value, n)
    generator = random.Random(0)
    resampled_values = []
    for _resample in range(RESAMPLES):
        weights = [generator.gammavariate(count, 1) for count in units.values()]
        scale = n / sum(weights)
        resampled = statistic({unit: weight * scale for unit, weight in zip(units, weights, strict=True)})
        if resampled is not None:
            resampled_values.append(resampled)
    low, *_between, high = quantiles(resampled_values, n=40)  # at 2.5%, 5%, and so on to 97.5%
    return Figure(value, n, low, high)
