"""Several systems on the same sentences: their scores, the tests between them, slices and gains, all as JSON."""

from collections.abc import Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy

from evaluation.metrics import bootstrap, registry
from evaluation.metrics.base import BleurtModel, Group, Metric
from evaluation.metrics.scores import Scorer, SystemScores
from evaluation.metrics.sentences import Output, Reference


class Comparison:
    """Results name each system by its index in `systems`."""

    def __init__(
        self,
        references: Sequence[Reference],
        systems: Sequence[Sequence[Output]],
        bleurt: BleurtModel | None = None,
        english: bool = False,
    ) -> None:
        self.references = references
        self.scorer = Scorer(references, english, bleurt)
        self.systems = [self.scorer.score(outputs) for outputs in systems]

    def overall(self) -> dict[str, Any]:
        signatures = {key: self.scorer.signature(metric) or None for key, metric in self.scorer.metrics.items()}
        return {
            "n": len(self.references),
            "scores": [system.summary() for system in self.systems],
            "tests": [self._test(first, second) for first, second in combinations(range(len(self.systems)), 2)],
            "signatures": signatures | {"intervals": bootstrap.SIGNATURE},
        }

    def by_label(self) -> list[dict[str, Any]]:
        return [
            self._slice(code, [code in (reference.labels or ()) for reference in self.references])
            for code in self.scorer.label_codes
        ]

    def by_count(self) -> list[dict[str, Any]]:
        """By the number of labels that the reference has."""
        counts = [None if reference.labels is None else len(reference.labels) for reference in self.references]
        occurring = sorted({count for count in counts if count is not None})
        return [self._slice(number, [count == number for count in counts]) for number in occurring]

    def gains(self, pairs: Sequence[Sequence[int]]) -> list[dict[str, Any]]:
        """COAS2W C.4: each tuned system minus its base, and last the mean of those differences."""
        systems = [(self.systems[tuned], self.systems[base]) for tuned, base in pairs]
        return [*(self._mean_gain([pair]) for pair in systems), self._mean_gain(systems)]

    def _metrics_in(self, group: Group) -> list[Metric]:
        return [metric for metric in registry.in_group(group) if metric.key in self.scorer.metrics]

    def _test(self, first: int, second: int) -> dict[str, Any]:
        p_values = {
            metric.key: bootstrap.p_value(self.systems[first].samples(metric) - self.systems[second].samples(metric))
            for metric in self._metrics_in(Group.TESTS)
        }
        return {"between": [first, second], "p": p_values}

    def _slice(self, name: str | int, included: Sequence[bool]) -> dict[str, Any]:
        indexes = [index for index, is_included in enumerate(included) if is_included]
        metrics = self._metrics_in(Group.SLICES)
        scores = [system.subset(indexes, metrics).summary() for system in self.systems]
        return {"name": name, "n": len(indexes), "scores": scores}

    def _mean_gain(self, pairs: Sequence[tuple[SystemScores, SystemScores]]) -> dict[str, Any]:
        gain: dict[str, Any] = {"intervals": {}}
        for metric in self._metrics_in(Group.SYSTEMS):
            values = [(tuned.value(metric), base.value(metric)) for tuned, base in pairs]
            differences = [tuned - base for tuned, base in values if tuned is not None and base is not None]
            gain[metric.key] = fmean(differences) if len(differences) == len(pairs) else None
            resampled = [tuned.samples(metric) - base.samples(metric) for tuned, base in pairs]
            gain["intervals"][metric.key] = bootstrap.interval(numpy.mean(resampled, 0))
        return gain
