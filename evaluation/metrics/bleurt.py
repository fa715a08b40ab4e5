"""BLEURT, a learned metric of meaning. The model needs torch, so it is in a module that is loaded on demand."""

from collections.abc import Sequence

from corpus.base.extras import import_from_extra
from evaluation.metrics.base import BleurtModel, Metric, Need, ReferenceSet, Statistics
from evaluation.metrics.sentences import Output


def load_bleurt(name: str) -> BleurtModel | None:
    """`name` is a hub name or a folder, or empty for no BLEURT."""
    if not name:
        return None
    model: BleurtModel = import_from_extra("ml", "evaluation.metrics.bleurt_model").Bleurt(name)
    return model


class BleurtScores(Statistics):
    needs = Need.BLEURT

    def __init__(self, reference_set: ReferenceSet) -> None:
        super().__init__(reference_set)
        self.model = reference_set.bleurt
        self.signature = self.model.signature if self.model else ""

    def count_all(self, outputs: Sequence[Output]) -> Sequence[Sequence[float]]:
        assert self.model
        texts = [output.text for output in outputs]
        scores = self.model.scores(texts, [reference.texts for reference in self.references])
        return [(score, 1) for score in scores]


METRICS = [Metric("bleurt", "BLEURT", BleurtScores, column=90)]
