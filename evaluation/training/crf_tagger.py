"""The tagger's CRFs: what to delete, with which label, which rules fire, and which labels a whole sentence gets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from annotation.text.edits import edits
from corpus.text.records import AppliedLabel
from corpus.text.schemes import Scheme
from evaluation.training import crf
from evaluation.training.features import Features
from evaluation.training.tagging import DELETE, KEEP, Probabilities, RuleMatch, Rules
from evaluation.training.task import TrainingExample

# Trained models keep these files, so their names never change.
DELETIONS_FILE = "delete.crf"
DELETION_LABELS_FILE = "name.crf"
RULES_FILE = "rules.crf"
SENTENCE_LABELS_FILE = "labels.crf"

MIN_PROBABILITY_TO_LABEL = 0.3  # below every threshold for deleting
FULL_REGULARISATION_AT = 2_000  # sentences
# A deleted character's tag, by whether the one before and the one after are deleted too: Single, Begin, End, Inside.
DELETION_TAGS = {(False, False): "S", (False, True): "B", (True, False): "E", (True, True): "I"}


@dataclass(frozen=True, slots=True)
class TaggedSentence:
    """A training example as the tagger learns it."""

    features: Features
    tags: list[str]
    fired: set[RuleMatch]

    @property
    def deleted(self) -> list[bool]:
        return [tag != KEEP for tag in self.tags]


class CrfTagger:
    def __init__(self, folder: Path, rules: Rules) -> None:
        self.rules = rules
        self.deletion_model = crf.Model(folder / DELETIONS_FILE)
        self.label_model = crf.Model(folder / DELETION_LABELS_FILE)
        self.rule_model = crf.Model(folder / RULES_FILE)

    @classmethod
    def train(
        cls, folder: Path, rules: Rules, sentences: Sequence[TaggedSentence], report: crf.ReportLoss
    ) -> "CrfTagger":
        folder.mkdir(parents=True, exist_ok=True)
        # Few sentences cannot overcome a strong prior.
        strength = min(len(sentences) / FULL_REGULARISATION_AT, 1)

        deletions = ((sentence.features.of_characters, _deletion_tags(sentence.deleted)) for sentence in sentences)
        options = {"c1": strength, "c2": 0.2 + 6 * strength, "feature.minfreq": 2}
        crf.fit(folder / DELETIONS_FILE, deletions, options, report)

        deleted_runs = (
            (sentence.features.of_characters[run], sentence.tags[run])
            for sentence in sentences
            for run in _runs(sentence.deleted)
        )
        options = {"c2": 0.2 + 3 * strength, "feature.minfreq": 2, "max_iterations": 25}
        crf.fit(folder / DELETION_LABELS_FILE, deleted_runs, options)

        matches = (
            ([_match_features(sentence.features, rules, match)], [crf.YES if match in sentence.fired else crf.NO])
            for sentence in sentences
            for match in rules.matches(sentence.features.text)
        )
        crf.fit(folder / RULES_FILE, matches, {"c2": 1})
        return cls(folder, rules)

    def probabilities(self, features: Features) -> Probabilities:
        items = features.of_characters
        deleted = [
            sum(p for tag, p in marginals.items() if tag != KEEP) for marginals in self.deletion_model.marginals(items)
        ]
        label_codes = [""] * len(items)
        if self.label_model.tags:
            for run in _runs([p > MIN_PROBABILITY_TO_LABEL for p in deleted]):
                label_codes[run] = [tag.removeprefix(DELETE) for tag in self.label_model.tagger.tag(items[run])]
        rules = {
            match: self.rule_model.probability_of_yes(_match_features(features, self.rules, match))
            for match in self.rules.matches(features.text)
        }
        return Probabilities(deleted, label_codes, rules)


def _runs(marked: Sequence[bool]) -> Iterator[slice]:
    """Each stretch of true values."""
    start = 0
    for is_marked, run in groupby(marked):
        end = start + len(list(run))
        if is_marked:
            yield slice(start, end)
        start = end


def _deletion_tags(deleted: Sequence[bool]) -> list[str]:
    with_neighbours = zip([False, *deleted], deleted, [*deleted[1:], False], strict=False)
    return [DELETION_TAGS[before, after] if is_deleted else KEEP for before, is_deleted, after in with_neighbours]


def _match_features(features: Features, rules: Rules, match: RuleMatch) -> list[str]:
    """Each rule has weights of its own. All insertions share some more, and so do all replacements."""
    old = rules.rules[match.rule_number].old
    characters, parts_of_speech = features.around(match.position, match.position + len(old))
    general = [*parts_of_speech, *features.of_sentence]
    return [
        "",  # the bias
        f"{match.rule_number}",
        *(f"{match.rule_number}{feature}" for feature in (*characters, *general)),
        *(f"{bool(old)}{feature}" for feature in general),
    ]


class SentenceLabeller:
    """Labels on whole sentences, from the words and from the edits that the tagger has made."""

    def __init__(self, folder: Path) -> None:
        self.model = crf.Model(folder / SENTENCE_LABELS_FILE)

    @staticmethod
    def train(folder: Path, examples: Sequence[TrainingExample], drafts: Sequence[str], scheme: Scheme) -> None:
        def cases() -> Iterator[tuple[crf.Items, list[str]]]:
            for example, draft in zip(examples, drafts, strict=True):
                if example.answer.labelled:
                    features = _sentence_features(example.spoken, draft)
                    for spec in scheme.leaves:
                        tag = crf.YES if AppliedLabel(spec.code) in example.answer.labels else crf.NO
                        yield [[spec.code + feature for feature in features]], [tag]

        crf.fit(folder / SENTENCE_LABELS_FILE, cases(), {"c1": 0.1, "c2": min(0.2 + len(examples) / 400, 5)})

    def labels(self, spoken: str, draft: str, scheme: Scheme) -> tuple[AppliedLabel, ...]:
        features = _sentence_features(spoken, draft)
        return tuple(
            AppliedLabel(spec.code)
            for spec in scheme.leaves
            if self.model.probability_of_yes([spec.code + feature for feature in features]) > 0.5
        )


def _sentence_features(spoken: str, draft: str) -> list[str]:
    """Each starts with a space, which parts it from the label's code that is put before it."""
    features = [
        " ",  # the bias
        f" n{min(len(spoken) // 6, 10)}",
        f" ,{min(spoken.count('，'), 5)}",
        f" ^{spoken[:2]}",
        f" ${spoken[-3:]}",
    ]
    kinds = {edit.kind for edit in edits(spoken, draft)}
    for kind in ("delete", "insert", "replace"):
        # Three copies, so that regularisation does not let the many n-grams outweigh it.
        features += [f" {kind}{kind in kinds}{copy}" for copy in range(3)]
    ngrams = (f" {spoken[start : start + n]}" for n in (1, 2) for start in range(len(spoken)))
    return features + list(dict.fromkeys(ngrams))
