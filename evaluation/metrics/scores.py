"""Scores a system's outputs. Each sentence gives a row of counts, and each metric is a formula over the rows' sum,
so slices, intervals and tests between systems cost little."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy
import rjieba
from numpy.typing import NDArray
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from annotation.text.edits import character_edits
from corpus.base.errors import Refusal
from corpus.text.records import Answer
from evaluation.metrics import maxmatch
from evaluation.metrics.maxmatch import Counts, Edit, Tokens
from evaluation.metrics.rouge import characters, rouge_1, rouge_l

RESAMPLES = 1_000
SEED = 0
BOOTSTRAP = f"bootstrap|resamples:{RESAMPLES}|seed:{SEED}|level:95"
# Each way to count edits, by the suffix of its metrics' keys.
EDIT_SIGNATURES = {
    "_fixed": "alignment:fixed|unit:character|refs:best-running",
    "": f"maxmatch|unit:word|tok:jieba|unchanged:{maxmatch.MOST_UNCHANGED}|refs:best-running",
    "_char": f"maxmatch|unit:character|unchanged:{maxmatch.MOST_UNCHANGED}|refs:best-running",
}

Numbers = NDArray[numpy.float64]


@dataclass(frozen=True, slots=True)
class Gold:
    spoken: str | None
    references: Sequence[str]
    labels: frozenset[str] | None = None
    edits: Sequence[frozenset[Edit]] | None = None  # on characters, where a file gives them
    id: str = ""

    @classmethod
    def of(cls, spoken: str, answer: Answer) -> "Gold":
        return cls(spoken, [answer.written_text], _codes(answer))


@dataclass(frozen=True, slots=True)
class Output:
    """With no text it is a failure, which is wrong by every metric."""

    text: str = ""
    labels: frozenset[str] | None = None
    edits: frozenset[Edit] | None = None
    meaning: float | None = None

    @classmethod
    def of(cls, answer: Answer | Refusal | None) -> "Output":
        return cls(answer.written_text, _codes(answer)) if isinstance(answer, Answer) else cls()

    @property
    def failed(self) -> bool:
        return not self.text.strip()


@dataclass(frozen=True, slots=True)
class Metric:
    group: str  # of the counts that it reads
    formula: Callable[..., float | None]
    signature: str


def _codes(answer: Answer) -> frozenset[str] | None:
    return frozenset(applied.code for applied in answer.labels) if answer.labelled else None


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def words(text: str) -> Tokens:
    return tuple(word for word in rjieba.cut(text) if word.strip())


class Scorer:
    """For one set of references. `english` ones are tokenised as such, and have BLEU and chrF alone."""

    def __init__(self, golds: Sequence[Gold], english: bool = False, meaning: str = "") -> None:
        """`meaning` is the signature of the model that gave the outputs their figures for it, if one did."""
        self.golds, self.english, self.meaning = golds, english, meaning
        most = max(len(gold.references) for gold in golds)
        references: Any = [
            [gold.references[n] if n < len(gold.references) else None for gold in golds] for n in range(most)
        ]
        self.bleu = BLEU(tokenize="13a" if english else "zh", force=True, references=references)
        self.chrf = CHRF(references=references)
        self.has_sources = not english and all(gold.spoken is not None for gold in golds)
        self.labels = sorted({code for gold in golds for code in gold.labels or ()})

    @property
    def copies(self) -> list[Output]:
        """The baseline: each sentence as it was spoken, with no error found."""
        return [Output(gold.spoken or "", frozenset()) for gold in self.golds]

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        def bleu(order: int, *sums: float) -> float:
            length, wanted, *counts = map(round, sums)
            return BLEU.compute_bleu(
                counts[:order], counts[4 : 4 + order], length, wanted, "exp", max_ngram_order=order
            ).score

        signature = str(self.bleu.get_signature())
        metrics = {"bleu": Metric("bleu", partial(bleu, 4), signature)}
        metrics |= {f"bleu_{n}": Metric("bleu", partial(bleu, n), f"order:{n}|{signature}") for n in (1, 2, 3, 4)}
        chrf = self.chrf._compute_score_from_stats
        metrics["chrf"] = Metric(
            "chrf", lambda *sums: chrf(list(map(round, sums))).score, str(self.chrf.get_signature())
        )
        metrics["bleurt"] = Metric("bleurt", _share, self.meaning)
        if self.english:
            return metrics
        for key in ("rouge_1", "rouge_l"):
            metrics[key] = Metric(key, _share, "unit:character|space:ignored|measure:f1|mean:sentences|refs:best")
        for suffix, signature in EDIT_SIGNATURES.items():
            formulas: dict[str, Any] = {
                "precision": maxmatch.precision,
                "recall": maxmatch.recall,
                "f0_5": maxmatch.f_half,
            }
            metrics |= {
                name + suffix: Metric("edits" + suffix, formula, signature) for name, formula in formulas.items()
            }
        metrics["joint_accuracy"] = Metric("joint", _share, "unit:label-set|error-free:right-if-none-predicted")
        metrics["acc_1"] = Metric("any", _share, "unit:label-set|error-free:always-a-miss")
        return metrics

    def scored(self, outputs: Sequence[Output]) -> "Scored":
        texts = [output.text for output in outputs]
        pairs = list(zip(self.golds, outputs, strict=True))
        groups: dict[str, Any] = {
            "bleu": self.bleu._extract_corpus_statistics(texts, None),
            "chrf": self.chrf._extract_corpus_statistics(texts, None),
        }
        if self.meaning:
            groups["bleurt"] = [(output.meaning or 0, 1) for output in outputs]
        if not self.english:
            for key, measure in (("rouge_1", rouge_1), ("rouge_l", rouge_l)):
                groups[key] = [(measure(output.text, gold.references), 1) for gold, output in pairs]
        if self.has_sources:
            groups["edits_fixed"] = list(maxmatch.chosen([_fixed_counts(*pair) for pair in pairs]))
            groups["edits"] = list(maxmatch.chosen([_edit_counts(*pair, on_words=True) for pair in pairs]))
            groups["edits_char"] = list(maxmatch.chosen([_edit_counts(*pair, on_words=False) for pair in pairs]))
        if not self.english and (any(o.labels is not None for o in outputs) or all(o.failed for o in outputs)):
            groups |= _label_counts(pairs, sorted({*self.labels, *(code for o in outputs for code in o.labels or ())}))
        counts = {group: numpy.array(rows, numpy.float64) for group, rows in groups.items()}
        return Scored(self.metrics, counts, [output.failed for output in outputs])


def _fixed_counts(gold: Gold, output: Output) -> list[Counts]:
    """Output and references are each aligned with the source alone, so a wrong edit is never cut up to fit."""
    source = characters(gold.spoken or "")

    def edits(text: str) -> set[Edit]:
        return {Edit(edit.start, edit.end, tuple(edit.new)) for edit in character_edits(source, characters(text))}

    if output.failed:
        return [Counts(0, 1, len(edits(reference))) for reference in gold.references]
    if gold.edits and output.edits is not None:
        return [maxmatch.compared(output.edits, wanted) for wanted in gold.edits]
    made = edits(output.text)
    return [maxmatch.compared(made, edits(reference)) for reference in gold.references]


def _edit_counts(gold: Gold, output: Output, on_words: bool) -> list[Counts]:
    def tokens(text: str) -> Tokens:
        return words(text) if on_words else tuple(characters(text))

    source = tokens(gold.spoken or "")
    given = None if on_words else gold.edits
    wanted = given or [maxmatch.edits_between(source, tokens(reference)) for reference in gold.references]
    if output.failed:  # else it would get the credit for every deletion
        return [Counts(0, 1, len(own)) for own in wanted]
    if given and output.edits is not None:
        return [maxmatch.compared(output.edits, own) for own in wanted]
    return maxmatch.matched(source, tokens(output.text), wanted)


def _label_counts(pairs: Sequence[tuple[Gold, Output]], codes: Iterable[str]) -> dict[str, list[tuple[bool, ...]]]:
    """A reference without labels is left out. An output without them is wrong."""
    sets = [(gold.labels, None if output.failed else output.labels) for gold, output in pairs]
    groups: dict[str, list[tuple[bool, ...]]] = {
        "joint": [(wanted is not None and wanted == given, wanted is not None) for wanted, given in sets],
        "any": [(bool(wanted and given and wanted & given), wanted is not None) for wanted, given in sets],
    }
    for code in codes:
        has = [(code in (wanted or ()), wanted is not None and code in (given or ())) for wanted, given in sets]
        groups[f"label:{code}"] = [
            (wanted and given, given and not wanted, wanted and not given) for wanted, given in has
        ]
    return groups


LABEL_FORMULAS: dict[str, Callable[..., float | None]] = {
    "precision": lambda right, wrong, _missed: _share(right, right + wrong),
    "recall": lambda right, _wrong, missed: _share(right, right + missed),
    "f1": lambda right, wrong, missed: _share(2 * right, 2 * right + wrong + missed),
}


class Scored:
    def __init__(self, metrics: dict[str, Metric], counts: dict[str, Numbers], failed: Sequence[bool]) -> None:
        self.metrics, self.counts, self.failed = metrics, counts, failed
        self._samples: dict[Metric, Numbers] = {}

    def only(self, indexes: Sequence[int], keys: Sequence[str]) -> "Scored":
        metrics = {key: self.metrics[key] for key in keys}
        counts = {m.group: self.counts[m.group][list(indexes)] for m in metrics.values() if m.group in self.counts}
        return Scored(metrics, counts, [self.failed[index] for index in indexes])

    def summary(self) -> dict[str, Any]:
        """Each metric under its key, or None where it is undefined, and its interval under `intervals`."""
        figures = {key: self._figure(metric) for key, metric in self.metrics.items()}
        per_label = {}
        for group in (group for group in self.counts if group.startswith("label:")):
            own = {name: self._figure(Metric(group, formula, "")) for name, formula in LABEL_FORMULAS.items()}
            per_label[group.removeprefix("label:")] = _spread(own) | {
                "support": int(self.counts[group][:, [0, 2]].sum())
            }
        totals = {
            group: dict(zip(("tp", "fp", "fn"), map(int, self.counts[group].sum(0)), strict=True))
            for group in (f"edits{suffix}" for suffix in EDIT_SIGNATURES)
            if group in self.counts
        }
        return _spread(figures) | totals | {"per_label": per_label, "failed": sum(self.failed)}

    def p_value(self, other: "Scored", key: str) -> float | None:
        """A paired bootstrap, two-sided: both are scored on the same resamples. Equal systems give 1."""
        metric = self.metrics[key]
        differences = self.samples(metric) - other.samples(metric)
        if not len(differences := differences[~numpy.isnan(differences)]):
            return None
        fewer = min((differences <= 1e-12).sum(), (differences >= -1e-12).sum())
        return min(2 * float(fewer + 1) / (len(differences) + 1), 1.0)

    def samples(self, metric: Metric) -> Numbers:
        if metric.group not in self.counts:
            return numpy.full(RESAMPLES, numpy.nan)
        if metric not in self._samples:
            rows = self._resampled[metric.group].tolist()
            self._samples[metric] = numpy.array([metric.formula(*sums) for sums in rows], numpy.float64)
        return self._samples[metric]

    @cached_property
    def _resampled(self) -> dict[str, Numbers]:
        if not self.counts:
            return {}
        chance, size, rows = numpy.random.default_rng(SEED), len(self.failed), numpy.hstack(list(self.counts.values()))
        sums = numpy.array(
            [numpy.bincount(chance.integers(size, size=size), minlength=size) @ rows for _n in range(RESAMPLES)]
        )
        edges = numpy.cumsum([counts.shape[1] for counts in self.counts.values()])[:-1]
        return dict(zip(self.counts, numpy.hsplit(sums, edges), strict=True))

    def value(self, metric: Metric) -> float | None:
        return metric.formula(*self.counts[metric.group].sum(0).tolist()) if metric.group in self.counts else None

    def _figure(self, metric: Metric) -> tuple[float | None, list[float] | None]:
        return self.value(metric), interval(self.samples(metric))


def interval(samples: Numbers) -> list[float] | None:
    known = samples[~numpy.isnan(samples)]
    return [float(edge) for edge in numpy.percentile(known, [2.5, 97.5])] if len(known) else None


def _spread(figures: dict[str, tuple[float | None, list[float] | None]]) -> dict[str, Any]:
    intervals = {key: edges for key, (_value, edges) in figures.items()}
    return {key: value for key, (value, _edges) in figures.items()} | {"intervals": intervals}
