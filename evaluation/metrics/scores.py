"""Scores one system with every registered metric."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy

from evaluation.metrics import bootstrap, labels, registry
from evaluation.metrics.base import BleurtModel, Metric, Need, ReferenceSet, Statistics
from evaluation.metrics.bootstrap import Numbers
from evaluation.metrics.sentences import Output, Reference

# Whose counts a table holds: those of some metrics, or those of the label with this code.
CountsKey = type[Statistics] | str


class Scorer:
    """Scores any number of systems against one set of references."""

    def __init__(
        self, references: Sequence[Reference], english: bool = False, bleurt: BleurtModel | None = None
    ) -> None:
        self.reference_set = ReferenceSet(references, english, bleurt)
        self.metrics = {
            metric.key: metric
            for metric in registry.METRICS
            if not (english and Need.CHINESE in metric.statistics.needs)
        }
        self.label_codes = sorted({code for reference in references for code in reference.labels or ()})
        kinds = dict.fromkeys(metric.statistics for metric in self.metrics.values())
        self._statistics = {kind: kind(self.reference_set) for kind in kinds}

    def signature(self, metric: Metric) -> str:
        return metric.signature_prefix + self._statistics[metric.statistics].signature

    def score(self, outputs: Sequence[Output]) -> "SystemScores":
        met = self.reference_set.needs_met(outputs)
        counters: dict[CountsKey, Statistics] = {
            kind: statistics for kind, statistics in self._statistics.items() if kind.needs in met
        }
        if labels.OneLabel.needs in met:
            predicted_codes = {code for output in outputs for code in output.labels or ()}
            for code in sorted(predicted_codes.union(self.label_codes)):
                counters[code] = labels.OneLabel(self.reference_set, code)
        counts = {key: numpy.array(counter.count_all(outputs), numpy.float64) for key, counter in counters.items()}
        return SystemScores(list(self.metrics.values()), counts, [output.failed for output in outputs])


class SystemScores:
    """One system's counts, a row for each sentence, and the figures that follow from them."""

    def __init__(self, metrics: Sequence[Metric], counts: dict[CountsKey, Numbers], failed: Sequence[bool]) -> None:
        self.metrics = metrics
        self.counts = counts
        self.failed = failed
        self._samples: dict[tuple[str, CountsKey], Numbers] = {}

    def subset(self, indexes: list[int], metrics: Sequence[Metric]) -> "SystemScores":
        """Of only some sentences and some metrics."""
        counts: dict[CountsKey, Numbers] = {
            metric.statistics: self.counts[metric.statistics][indexes]
            for metric in metrics
            if metric.statistics in self.counts
        }
        return SystemScores(metrics, counts, [self.failed[index] for index in indexes])

    def value(self, metric: Metric, label: str | None = None) -> float | None:
        counts = self.counts.get(metric.statistics if label is None else label)
        return None if counts is None else metric.formula(*counts.sum(0).tolist())

    def samples(self, metric: Metric, label: str | None = None) -> Numbers:
        """The metric on each resample, NaN where it is undefined."""
        key = metric.statistics if label is None else label
        if key not in self.counts:
            return numpy.full(bootstrap.RESAMPLES, numpy.nan)
        if (metric.key, key) not in self._samples:
            values = [metric.formula(*sums) for sums in self._resampled_sums[key].tolist()]
            self._samples[metric.key, key] = numpy.array(values, numpy.float64)
        return self._samples[metric.key, key]

    def summary(self) -> dict[str, Any]:
        """As JSON results have it: each metric under its key, None where it is undefined, and then the rest."""
        summary = self._figures(self.metrics)
        per_label = {}
        for key, counts in self.counts.items():
            sums = counts.sum(0).tolist()
            if isinstance(key, str):
                right, _wrong, missed = sums
                per_label[key] = self._figures(labels.PER_LABEL, key) | {"support": int(right + missed)}
            elif key.totals_key:
                summary[key.totals_key] = dict(zip(key.count_names, map(int, sums), strict=True))
        return summary | {"per_label": per_label, "failed": sum(self.failed)}

    def _figures(self, metrics: Sequence[Metric], label: str | None = None) -> dict[str, Any]:
        values = {metric.key: self.value(metric, label) for metric in metrics}
        intervals = {metric.key: bootstrap.interval(self.samples(metric, label)) for metric in metrics}
        return {**values, "intervals": intervals}

    @cached_property
    def _resampled_sums(self) -> dict[CountsKey, Numbers]:
        return dict(zip(self.counts, bootstrap.resampled_sums(list(self.counts.values())), strict=True))
