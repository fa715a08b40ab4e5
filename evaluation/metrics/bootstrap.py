"""Intervals and paired tests, by resampling the sentences. The seed is fixed, so all systems get the same resamples."""

from collections.abc import Sequence

import numpy
from numpy.typing import NDArray

RESAMPLES = 1_000
SEED = 0
SIGNATURE = f"bootstrap|resamples:{RESAMPLES}|seed:{SEED}|level:95"
TIE = 1e-12  # A smaller difference is a rounding error.

Numbers = NDArray[numpy.float64]


def resampled_sums(tables: Sequence[Numbers]) -> list[Numbers]:
    """Each table has a row for each sentence. Each result has a row of that table's sums for each resample."""
    rows = numpy.hstack(list(tables))
    size = len(rows)
    generator = numpy.random.default_rng(SEED)
    times_drawn = (numpy.bincount(generator.integers(size, size=size), minlength=size) for _n in range(RESAMPLES))
    sums = numpy.array([weights @ rows for weights in times_drawn])
    boundaries = numpy.cumsum([table.shape[1] for table in tables])[:-1]
    return numpy.hsplit(sums, boundaries)


def interval(samples: Numbers) -> list[float] | None:
    """The middle 95% of the samples that are defined."""
    defined = samples[~numpy.isnan(samples)]
    if not len(defined):
        return None
    return [float(edge) for edge in numpy.percentile(defined, [2.5, 97.5])]


def p_value(differences: Numbers) -> float | None:
    """Two-sided, from two systems' differences on the same resamples. Equal systems give 1."""
    defined = differences[~numpy.isnan(differences)]
    if not len(defined):
        return None
    smaller_tail = min((defined <= TIE).sum(), (defined >= -TIE).sum())
    return min(2 * float(smaller_tail + 1) / (len(defined) + 1), 1.0)
