"""Metrics of the predicted labels, as in COAS2W. A reference without labels is left out, and an output without them
is wrong."""

from collections.abc import Sequence

from corpus.base.i18n import _
from evaluation.metrics.base import Group, Metric, Need, ReferenceSet, Statistics, ratio
from evaluation.metrics.sentences import Output, Reference


class SameLabels(Statistics):
    needs = Need.CHINESE | Need.LABELS
    signature = "unit:label-set|error-free:right-if-none-predicted"

    def count(self, reference: Reference, output: Output) -> Sequence[float]:
        if reference.labels is None:
            return 0, 0
        return not output.failed and output.labels == reference.labels, 1


class AnySharedLabel(Statistics):
    needs = Need.CHINESE | Need.LABELS
    signature = "unit:label-set|error-free:always-a-miss"

    def count(self, reference: Reference, output: Output) -> Sequence[float]:
        if reference.labels is None:
            return 0, 0
        return bool(reference.labels & _predicted(output)), 1


class OneLabel(Statistics):
    """Whether one label is rightly predicted, wrongly predicted, or missed."""

    needs = Need.CHINESE | Need.LABELS

    def __init__(self, reference_set: ReferenceSet, code: str) -> None:
        super().__init__(reference_set)
        self.code = code

    def count(self, reference: Reference, output: Output) -> Sequence[float]:
        if reference.labels is None:
            return 0, 0, 0
        expected = self.code in reference.labels
        predicted = self.code in _predicted(output)
        return expected and predicted, predicted and not expected, expected and not predicted


def _predicted(output: Output) -> frozenset[str]:
    if output.failed or output.labels is None:
        return frozenset()
    return output.labels


def _error_free_note() -> str:
    return _("A sentence with no errors is right for JA if none is predicted, and always a miss for Acc-1.")


METRICS = [
    Metric("joint_accuracy", "JA", SameLabels, groups=Group.SYSTEMS | Group.TESTS | Group.COSTS, column=10),
    Metric("acc_1", "Acc-1", AnySharedLabel, groups=Group.SYSTEMS, column=10, note=_error_free_note),
]
# Given once for each label, under "per_label".
PER_LABEL = [
    Metric("precision", "P", OneLabel, lambda right, wrong, _missed: ratio(right, right + wrong)),
    Metric("recall", "R", OneLabel, lambda right, _wrong, missed: ratio(right, right + missed)),
    Metric("f1", "F1", OneLabel, lambda right, wrong, missed: ratio(2 * right, 2 * right + wrong + missed)),
]
