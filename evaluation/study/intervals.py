"""A 95% interval for a share of sentences, where documents were sampled and not sentences.

One speaker's sentences resemble each other, so they tell less than as many independent ones. The jackknife over
documents gives the share's variance, and from that the number of independent sentences that would be as informative.
Wilson's interval is then taken at that number, with Student's t for the number of documents, as survey statistics do.
Nothing is drawn at random. `benchmarks.rate_intervals` measures its coverage beside a bootstrap's.
"""

import math
from collections.abc import Sequence

LEAST_DOCUMENTS = 5
# The 97.5th percentile of Student's t, from 1 degree of freedom to 10.
T_PERCENTILES = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228)


def interval(hits: Sequence[int], sizes: Sequence[int]) -> tuple[float, float] | None:
    """For each document, its sentences with the label and all its sentences, at least one. None for too few."""
    count = len(sizes)
    if count < LEAST_DOCUMENTS:
        return None
    all_hits, total = sum(hits), sum(sizes)
    share = all_hits / total
    without_each = ((all_hits - own) / (total - size) for own, size in zip(hits, sizes, strict=True))
    variance = (count - 1) / count * sum((other - share) ** 2 for other in without_each)
    effective_sentences = min(total, share * (1 - share) / variance) if variance else total
    # Kish's count: a few long documents among short ones weigh as few.
    effective_documents = total**2 / sum(size**2 for size in sizes)
    return wilson(share, effective_sentences, t_percentile(max(round(effective_documents) - 1, 1)))


def wilson(share: float, size: float, percentile: float) -> tuple[float, float]:
    pull = percentile**2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(min(centre - reach, share), 0.0), min(max(centre + reach, share), 1.0)


def t_percentile(degrees: int) -> float:
    """Beyond the table, the first terms of its series in 1 / degrees, which are right to 0.001."""
    if degrees <= len(T_PERCENTILES):
        return T_PERCENTILES[degrees - 1]
    return 1.96 + 2.3723 / degrees + 2.8225 / degrees**2 + 2.556 / degrees**3
