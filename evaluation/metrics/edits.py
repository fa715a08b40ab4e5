"""Precision, recall and F0.5 of edits: on one fixed alignment, and by MaxMatch on words and on characters."""

from collections.abc import Sequence

from annotation.text.edits import character_edits
from corpus.base import rjieba
from evaluation.metrics import maxmatch
from evaluation.metrics.base import Group, Metric, Need, Statistics
from evaluation.metrics.maxmatch import MAX_UNCHANGED, EditCounts, f_half, precision, recall
from evaluation.metrics.sentences import Output, Reference, TokenEdit, Tokens, without_spaces


class EditStatistics(Statistics):
    needs = Need.CHINESE | Need.SPOKEN_TEXT
    count_names = ("tp", "fp", "fn")

    def count_per_reference(self, reference: Reference, output: Output) -> list[EditCounts]:
        raise NotImplementedError

    def count_all(self, outputs: Sequence[Output]) -> Sequence[Sequence[float]]:
        pairs = zip(self.references, outputs, strict=True)
        return maxmatch.choose_references([self.count_per_reference(*pair) for pair in pairs])


class FixedEdits(EditStatistics):
    """The output and the references are each aligned with the source alone, so a wrong edit is never cut up to fit."""

    signature = "alignment:fixed|unit:character|refs:best-running"
    totals_key = "edits_fixed"

    def count_per_reference(self, reference: Reference, output: Output) -> list[EditCounts]:
        source = without_spaces(reference.spoken or "")

        def edits_to(text: str) -> set[TokenEdit]:
            edits = character_edits(source, without_spaces(text))
            return {TokenEdit(edit.start, edit.end, tuple(edit.new)) for edit in edits}

        if output.failed:
            return [_failure(len(edits_to(text))) for text in reference.texts]
        if reference.edits and output.edits is not None:
            return [maxmatch.compare(output.edits, expected) for expected in reference.edits]
        predicted = edits_to(output.text)
        return [maxmatch.compare(predicted, edits_to(text)) for text in reference.texts]


class WordEdits(EditStatistics):
    signature = f"maxmatch|unit:word|tok:jieba|unchanged:{MAX_UNCHANGED}|refs:best-running"
    totals_key = "edits"

    def count_per_reference(self, reference: Reference, output: Output) -> list[EditCounts]:
        source = _words(reference.spoken or "")
        expected = [maxmatch.edits_between(source, _words(text)) for text in reference.texts]
        if output.failed:
            return [_failure(len(edits)) for edits in expected]
        return maxmatch.match(source, _words(output.text), expected)


class CharacterEdits(EditStatistics):
    """Edits that M2 files give are taken as they are."""

    signature = f"maxmatch|unit:character|unchanged:{MAX_UNCHANGED}|refs:best-running"
    totals_key = "edits_char"

    def count_per_reference(self, reference: Reference, output: Output) -> list[EditCounts]:
        source = _characters(reference.spoken or "")
        expected = reference.edits or [maxmatch.edits_between(source, _characters(text)) for text in reference.texts]
        if output.failed:
            return [_failure(len(edits)) for edits in expected]
        if reference.edits and output.edits is not None:
            return [maxmatch.compare(output.edits, edits) for edits in expected]
        return maxmatch.match(source, _characters(output.text), expected)


def _failure(expected_edits: int) -> EditCounts:
    """An empty output is one wrong edit. Aligned like any other, it would get the credit for every deletion."""
    return EditCounts(right=0, wrong=1, missed=expected_edits)


def _words(text: str) -> Tokens:
    return tuple(word for word in rjieba.cut(text) if word.strip())


def _characters(text: str) -> Tokens:
    return tuple(without_spaces(text))


_COMPARED = Group.TESTS | Group.SLICES

METRICS = [
    Metric("precision_fixed", "P (fixed)", FixedEdits, precision, groups=Group.FIXED_EDITS, column=41),
    Metric("recall_fixed", "R (fixed)", FixedEdits, recall, groups=Group.FIXED_EDITS, column=41),
    Metric("f0_5_fixed", "F0.5 (fixed)", FixedEdits, f_half, groups=Group.FIXED_EDITS | _COMPARED, column=40),
    Metric("precision", "P", WordEdits, precision, groups=Group.PAPER_EDITS, column=50),
    Metric("recall", "R", WordEdits, recall, groups=Group.PAPER_EDITS, column=50),
    Metric("f0_5", "F0.5", WordEdits, f_half, groups=Group.PAPER_EDITS | _COMPARED, column=50),
    Metric("precision_char", "P (char)", CharacterEdits, precision, groups=Group.PAPER_EDITS, column=50),
    Metric("recall_char", "R (char)", CharacterEdits, recall, groups=Group.PAPER_EDITS, column=50),
    Metric("f0_5_char", "F0.5 (char)", CharacterEdits, f_half, groups=Group.PAPER_EDITS, column=50),
]
