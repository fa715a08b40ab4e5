"""BLEU and chrF, from sacrebleu.

It has no public way to get chrF's counts, or BLEU's against cached references. So this module makes the private calls
that its own significance tests make, and pyproject.toml bounds its version.
"""

from collections.abc import Sequence
from functools import partial
from itertools import zip_longest
from typing import Any

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from evaluation.metrics.base import Group, Metric, Need, ReferenceSet, Statistics
from evaluation.metrics.sentences import Output

MAX_ORDER = 4


class SacrebleuStatistics(Statistics):
    needs = Need.NOTHING

    def __init__(self, reference_set: ReferenceSet) -> None:
        super().__init__(reference_set)
        # All first references, then all second ones, with None where a sentence has no more.
        streams = list(zip_longest(*(reference.texts for reference in self.references)))
        self.scorer = self.make_scorer(streams, reference_set.english)
        self.signature = str(self.scorer.get_signature())

    def make_scorer(self, streams: Any, english: bool) -> BLEU | CHRF:
        raise NotImplementedError

    def count_all(self, outputs: Sequence[Output]) -> Sequence[Sequence[float]]:
        rows: list[list[float]] = self.scorer._extract_corpus_statistics([output.text for output in outputs], None)
        return rows


class WordNgrams(SacrebleuStatistics):
    """The output's length, the reference's, the matched n-grams of each order, and all n-grams of each order."""

    def make_scorer(self, streams: Any, english: bool) -> BLEU:
        return BLEU(tokenize="13a" if english else "zh", force=True, references=streams)


class CharacterNgrams(SacrebleuStatistics):
    def make_scorer(self, streams: Any, english: bool) -> CHRF:
        return CHRF(references=streams)


def bleu(order: int, *sums: float) -> float:
    output_length, reference_length, *ngrams = map(round, sums)
    matched, total = ngrams[:MAX_ORDER], ngrams[MAX_ORDER:]
    result = BLEU.compute_bleu(
        matched[:order], total[:order], output_length, reference_length, "exp", max_ngram_order=order
    )
    return result.score


_CHRF = CHRF()


def chrf(*sums: float) -> float:
    return _CHRF._compute_score_from_stats(list(map(round, sums))).score


def _bleu_up_to(order: int, groups: Group, charts: Group = Group.NONE) -> Metric:
    return Metric(
        f"bleu_{order}",
        f"BLEU-{order}",
        WordNgrams,
        partial(bleu, order),
        scale=100,
        groups=groups,
        charts=charts,
        column=20,
        signature_prefix=f"order:{order}|",
    )


METRICS = [
    Metric("bleu", "BLEU", WordNgrams, partial(bleu, MAX_ORDER), scale=100, groups=Group.TESTS, column=20),
    _bleu_up_to(1, Group.SYSTEMS | Group.SLICES | Group.COSTS | Group.TRANSLATION),
    _bleu_up_to(2, Group.SYSTEMS | Group.COSTS | Group.TRANSLATION, charts=Group.COSTS),
    _bleu_up_to(3, Group.SYSTEMS),
    _bleu_up_to(4, Group.SYSTEMS | Group.COSTS | Group.TRANSLATION, charts=Group.TRANSLATION),
    Metric(
        "chrf",
        "chrF",
        CharacterNgrams,
        chrf,
        scale=100,
        groups=Group.PAPER_EDITS | Group.TESTS | Group.TRANSLATION,
        column=20,
    ),
]
