"""The list of metrics. The commands, the experiments' pages and the API all derive from it."""

from collections.abc import Iterable

from evaluation.metrics import bleurt, edits, labels, ngrams, rouge
from evaluation.metrics.base import Group, Metric

# In the order of the keys in JSON results.
METRICS: list[Metric] = [
    *ngrams.METRICS,
    *bleurt.METRICS,
    *rouge.METRICS,
    *edits.METRICS,
    *labels.METRICS,
]


def in_group(group: Group) -> list[Metric]:
    return in_column_order(metric for metric in METRICS if group in metric.groups)


def in_column_order(metrics: Iterable[Metric]) -> list[Metric]:
    return sorted(metrics, key=lambda metric: metric.column)
