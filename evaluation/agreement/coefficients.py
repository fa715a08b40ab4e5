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


@dataclass(frozen=True, slots=True)
class Figure:
    value: float | None
    n: int
    low: float | None = None
    high: float | None = None


def nominal(first: object, second: object) -> float:
    return float(first != second)


def masi(first: frozenset[str], second: frozenset[str]) -> float:
    """Passonneau's distance between sets. Two empty sets agree: both say "no errors"."""
    if first == second:
        return 0.0
    shared = len(first & second)
    closeness = 2 / 3 if shared == min(len(first), len(second)) else 1 / 3
    return 1 - shared / len(first | second) * closeness


def alpha(units: Tally, distance: Callable[[Any, Any], float] = nominal) -> float | None:
    """Krippendorff's alpha. A unit with a single rating pairs with nothing, and does not count."""
    values: dict[Any, float] = defaultdict(float)
    observed = 0.0
    for unit, weight in units.items():
        if len(unit) > 1:
            observed += weight * 2 * sum(distance(a, b) for a, b in combinations(unit, 2)) / (len(unit) - 1)
            for value in unit:
                values[value] += weight
    expected = 2 * sum(values[a] * values[b] * distance(a, b) for a, b in combinations(values, 2))
    return 1 - (sum(values.values()) - 1) * observed / expected if expected else None


def raw(units: Tally) -> float | None:
    """The share of an item's pairs of ratings that are equal, averaged over the items."""
    paired = {unit: weight for unit, weight in units.items() if len(unit) > 1}
    agreeing = sum(
        w * sum(a == b for a, b in combinations(u, 2)) * 2 / (len(u) * (len(u) - 1)) for u, w in paired.items()
    )
    return agreeing / sum(paired.values()) if paired else None


def fleiss(units: Tally) -> float | None:
    shares: dict[Any, float] = defaultdict(float)
    for unit, weight in units.items():
        for value in unit if len(unit) > 1 else ():
            shares[value] += weight / len(unit)
    if len(shares) < 2 or (observed := raw(units)) is None:
        return None
    chance = sum(share**2 for share in shares.values()) / sum(shares.values()) ** 2
    return (observed - chance) / (1 - chance)


def cohen(pairs: Tally) -> float | None:
    """Cohen's kappa of (first rater's value, second rater's value)."""
    firsts: dict[Any, float] = defaultdict(float)
    seconds: dict[Any, float] = defaultdict(float)
    for (first, second), weight in pairs.items():
        firsts[first] += weight
        seconds[second] += weight
    if len({*firsts, *seconds}) < 2 or (observed := raw(pairs)) is None:
        return None
    chance = sum(weight * seconds[value] for value, weight in firsts.items()) / sum(pairs.values()) ** 2
    return (observed - chance) / (1 - chance)


def mean_cohen(units: Tally) -> float | None:
    """For units of (rater, value): each pair of raters' kappa, weighted by the items that they share."""
    by_pair: dict[tuple[Any, Any], dict[tuple[Any, ...], float]] = defaultdict(lambda: defaultdict(float))
    for unit, weight in units.items():
        for (one, first), (two, second) in combinations(sorted(unit), 2):
            by_pair[one, two][first, second] += weight
    kappas = [(kappa, sum(pairs.values())) for pairs in by_pair.values() if (kappa := cohen(pairs)) is not None]
    return sum(kappa * n for kappa, n in kappas) / sum(n for _kappa, n in kappas) if kappas else None


def ratio(units: Tally) -> float | None:
    """For units of (part, whole): the pooled share."""
    whole = sum(weight * unit[1] for unit, weight in units.items())
    return sum(weight * unit[0] for unit, weight in units.items()) / whole if whole else None


def figure(statistic: Callable[[Tally], float | None], units: Counter[Any]) -> Figure:
    """The statistic with its 95% interval, from a seeded Bayesian bootstrap over the items."""
    value, n = statistic(units), units.total()
    if value is None or n < 2:
        return Figure(value, n)
    dice = random.Random(0)
    again = []
    for _resample in range(RESAMPLES):
        weights = [dice.gammavariate(count, 1) for count in units.values()]
        scale = n / sum(weights)
        again.append(statistic({unit: weight * scale for unit, weight in zip(units, weights, strict=True)}))
    cuts = quantiles([x for x in again if x is not None], n=40)
    return Figure(value, n, cuts[0], cuts[-1])
