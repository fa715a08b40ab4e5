"""The list of metrics. The commands, the experiments' pages and the API all derive from it."""

from collections.abc import Iterable
from importlib import import_module

from evaluation.metrics.base import Group, Metric

# The files of this folder that have a METRICS list, in the order of the keys in JSON results.
MODULES = [
    "ngrams",
    "bleurt",
    "rouge",
    "edits",
    "labels",
]

METRICS: list[Metric] = [metric for name in MODULES for metric in import_module(f"evaluation.metrics.{name}").METRICS]


def in_group(group: Group) -> list[Metric]:
    return in_column_order(metric for metric in METRICS if group in metric.groups)


def in_column_order(metrics: Iterable[Metric]) -> list[Metric]:
    return sorted(metrics, key=lambda metric: metric.column)
