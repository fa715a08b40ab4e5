"""How often the intervals of label rates hold the true rate, in simulated corpora.

    python -m benchmarks.rate_intervals

Each document has a rate of its own, drawn from a beta distribution with the true rate as its mean. Its length is
log-normal, with a median of 40 sentences. Beside Chengwen's interval stand the percentile bootstrap over documents,
and Wilson's interval over sentences.
"""

from typing import NamedTuple

import numpy as np

from evaluation.study import intervals

TRIALS = 2_000
RESAMPLES = 1_000
DOCUMENTS = (5, 10, 30, 100)
RATES = (0.03, 0.3)
CORRELATIONS = (0.02, 0.2)  # between two sentences of one document
LENGTH_SPREAD = 0.8  # the standard deviation of a length's logarithm


class Coverage(NamedTuple):
    chengwen: float
    bootstrap: float
    by_sentence: float


def coverage(documents: int, rate: float, correlation: float, trials: int = TRIALS, seed: int = 1) -> Coverage:
    rng = np.random.default_rng(seed)
    concentration = 1 / correlation - 1
    covered = np.zeros(3)
    for _trial in range(trials):
        sizes = np.ceil(rng.lognormal(np.log(40), LENGTH_SPREAD, documents)).astype(int)
        hits = rng.binomial(sizes, rng.beta(rate * concentration, (1 - rate) * concentration, documents))
        ours = intervals.interval(hits.tolist(), sizes.tolist())
        assert ours
        drawn = rng.integers(documents, size=(RESAMPLES, documents))
        bootstrap = np.quantile(hits[drawn].sum(axis=1) / sizes[drawn].sum(axis=1), (0.025, 0.975))
        by_sentence = intervals.wilson(hits.sum() / sizes.sum(), sizes.sum(), 1.96)
        covered += [low <= rate <= high for low, high in (ours, bootstrap, by_sentence)]
    return Coverage(*(covered / trials))


def main() -> None:
    print("| True rate | Correlation | " + " | ".join(f"{count} documents" for count in DOCUMENTS) + " |")
    for rate in RATES:
        for correlation in CORRELATIONS:
            results = (coverage(count, rate, correlation) for count in DOCUMENTS)
            cells = (f"{100 * ours:.1f} ({100 * drawn:.0f}, {100 * naive:.0f})" for ours, drawn, naive in results)
            print(f"| {rate:.0%} | {correlation} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
