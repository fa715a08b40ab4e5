"""Several systems on the same sentences: their scores, the tests between them, slices, and gains."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy

from corpus.base.extras import module_of
from evaluation.metrics.scores import BOOTSTRAP, Gold, Output, Scored, Scorer, interval

TESTED = ("joint_accuracy", "bleu", "chrf", "rouge_l", "f0_5_fixed", "f0_5", "bleurt")
SLICED = ("bleu_1", "rouge_1", "rouge_l", "f0_5_fixed", "f0_5", "bleurt")
GAINS = ("joint_accuracy", "acc_1", "bleu_1", "bleu_2", "bleu_3", "bleu_4", "rouge_l", "bleurt")


def load_bleurt(name: str) -> Any:
    return module_of("ml", "evaluation.metrics.bleurt").Bleurt(name) if name else None


class Comparison:
    def __init__(
        self, golds: Sequence[Gold], systems: Sequence[Sequence[Output]], bleurt: Any = None, english: bool = False
    ) -> None:
        self.golds, self.scorer = golds, Scorer(golds, english, bleurt.signature if bleurt else "")
        self.scored = [self.scorer.scored(self._with_meaning(outputs, bleurt)) for outputs in systems]

    def _with_meaning(self, outputs: Sequence[Output], bleurt: Any) -> Sequence[Output]:
        if not bleurt:
            return outputs
        found = bleurt.scores([output.text for output in outputs], [gold.references for gold in self.golds])
        return [replace(output, meaning=score) for output, score in zip(outputs, found, strict=True)]

    def overall(self) -> dict[str, Any]:
        """Systems are named by their place in the list."""
        metrics = self.scorer.metrics
        return {
            "n": len(self.golds),
            "scores": [scored.summary() for scored in self.scored],
            "tests": [
                {
                    "between": [a, b],
                    "p": {key: self.scored[a].p_value(self.scored[b], key) for key in TESTED if key in metrics},
                }
                for a, b in combinations(range(len(self.scored)), 2)
            ],
            "signatures": {key: metric.signature or None for key, metric in metrics.items()} | {"intervals": BOOTSTRAP},
        }

    def by_label(self) -> list[dict[str, Any]]:
        return [self._slice(code, [code in (gold.labels or ()) for gold in self.golds]) for code in self.scorer.labels]

    def by_count(self) -> list[dict[str, Any]]:
        counts = [None if gold.labels is None else len(gold.labels) for gold in self.golds]
        return [self._slice(n, [count == n for count in counts]) for n in sorted({c for c in counts if c is not None})]

    def _slice(self, name: str | int, within: Sequence[bool]) -> dict[str, Any]:
        indexes = [index for index, inside in enumerate(within) if inside]
        return {"name": name, "n": len(indexes), "scores": [one.only(indexes, SLICED).summary() for one in self.scored]}

    def gains(self, pairs: Sequence[Sequence[int]]) -> list[dict[str, Any]]:
        """COAS2W C.4: each tuned system less its base, and then the mean of those."""
        own = [(self.scored[tuned], self.scored[base]) for tuned, base in pairs]
        return [self._gain(some) for some in (*([pair] for pair in own), own)]

    def _gain(self, pairs: Sequence[tuple[Scored, Scored]]) -> dict[str, Any]:
        gain: dict[str, Any] = {"intervals": {}}
        for key in GAINS:
            metric = self.scorer.metrics[key]
            values = [(tuned.value(metric), base.value(metric)) for tuned, base in pairs]
            known = [tuned - base for tuned, base in values if tuned is not None and base is not None]
            gain[key] = fmean(known) if len(known) == len(pairs) else None
            gain["intervals"][key] = interval(
                numpy.mean([tuned.samples(metric) - base.samples(metric) for tuned, base in pairs], 0)
            )
        return gain
