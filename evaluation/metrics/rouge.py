"""ROUGE on characters. White space is ignored, and of several references the nearest counts."""

from collections import Counter
from collections.abc import Sequence

from rapidfuzz.distance import LCSseq

from evaluation.metrics.base import Group, Metric, Statistics
from evaluation.metrics.sentences import Output, Reference, without_spaces

SIGNATURE = "unit:character|space:ignored|measure:f1|mean:sentences|refs:best"


def rouge_1(output: str, references: Sequence[str]) -> float:
    output = without_spaces(output)
    return max(
        _f1((Counter(output) & Counter(reference)).total(), output, reference)
        for reference in map(without_spaces, references)
    )


def rouge_l(output: str, references: Sequence[str]) -> float:
    output = without_spaces(output)
    return max(
        _f1(LCSseq.similarity(output, reference), output, reference) for reference in map(without_spaces, references)
    )


def _f1(shared: int, output: str, reference: str) -> float:
    return 2 * shared / (len(output) + len(reference)) if shared else 0.0


class Rouge1Scores(Statistics):
    signature = SIGNATURE

    def count(self, reference: Reference, output: Output) -> Sequence[float]:
        return rouge_1(output.text, reference.texts), 1


class RougeLScores(Statistics):
    signature = SIGNATURE

    def count(self, reference: Reference, output: Output) -> Sequence[float]:
        return rouge_l(output.text, reference.texts), 1


ROUGE_1 = Metric("rouge_1", "ROUGE-1", Rouge1Scores, groups=Group.PAPER_EDITS | Group.SLICES, column=30)
ROUGE_L = Metric(
    "rouge_l",
    "ROUGE-L",
    RougeLScores,
    groups=Group.SYSTEMS | Group.TESTS | Group.SLICES | Group.COSTS,
    charts=Group.SYSTEMS | Group.SLICES,
    column=30,
)
METRICS = [ROUGE_1, ROUGE_L]
