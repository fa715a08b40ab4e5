"""What a system is shown: the release's contexts, and examples from its train split."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from rapidfuzz import fuzz, process

from annotation import gate
from corpus.text.context import DEFAULT_MODE, MODES, WINDOW, Context, DocumentSentence, context_of
from corpus.text.quote_index import QuoteIndex
from corpus.text.records import DEV, TEST, TRAIN, Answer
from corpus.text.splits import shuffle_key
from evaluation.experiments.designs import RANDOM, SIMILAR
from evaluation.models import Item, Release, System
from evaluation.releases import frozen, labels, withholding
from evaluation.training.preparation import with_labels
from llm_jobs.llm import prompt_versions
from llm_jobs.llm.drafting_contexts import WIDEST_REACH
from llm_jobs.text.prompts import PromptBuilder

MAX_CANDIDATES = 5_000
HELD_OUT = (DEV, TEST)

Place = tuple[int, int]  # the index of a document in the release, and of a sentence in that document


class ExampleCandidate(NamedTuple):
    """A train sentence that may serve as an example in a prompt."""

    place: Place
    spoken: str
    answer: Answer


class SystemInputs:
    """Builds each system's prompts from a release, so that none shows a held-out sentence's answer."""

    def __init__(self, release: Release, template: str, guideline: str, seed: int) -> None:
        self.project = release.project
        self.documents = frozen.read(release)
        self.seed = seed
        self._release = release
        self._template = template
        self._guideline = guideline
        self._held_out: QuoteIndex[int] = QuoteIndex()
        for document in self.documents:
            for sentence in document.sentences:
                if sentence.split in HELD_OUT:
                    self._held_out.add(sentence.spoken, 0)
                    self._held_out.add(sentence.written or "", 0)
        self.renew()

    def renew(self) -> None:
        """Asks the gate again. Raises Withheld if the release is."""
        withholding.require_not_withheld(self._release)
        builder = prompt_versions.builder_without_examples(self.project, self._template, self._guideline)
        self.scheme = gate.scheme(self.project, labels.scheme_of(self._release))
        self._bare_builder = replace(
            builder,
            scheme=self.scheme,
            template=self._held_out.without(builder.template),
            guideline=self._held_out.without(builder.guideline),
        )
        self._builders: dict[tuple[int, str, str], PromptBuilder] = {}

    def context(self, place: Place, mode: str, rewrites: Mapping[Place, str] | None = None) -> Context:
        """With `rewrites`, the sentences before are the system's own, or as spoken where it made none."""
        document_index, position = place
        document = self.documents[document_index]
        reach = MODES[mode].reach
        if document.standalone:
            reach = 0
        elif reach is None:
            reach = WIDEST_REACH
        first = max(position - reach, 0)
        # An imported context is the paper's own kind, and would hide the difference between the other modes.
        use_imported_context = document.standalone or (mode == DEFAULT_MODE and rewrites is None)
        sentences = [
            DocumentSentence(
                index,
                sentence.spoken,
                sentence.written if rewrites is None else rewrites.get((document_index, index)),
                "",
                sentence.sensitive,
                sentence.imported_context if use_imported_context else None,
            )
            for index, sentence in enumerate(document.sentences[first : position + reach + 1], first)
        ]
        return context_of(sentences, position - first, document.standalone, mode)

    def builder(self, system: System, item: Item) -> PromptBuilder:
        if system.shots and system.examples == SIMILAR:
            matches = process.extract(item.spoken_text, self._candidate_texts, scorer=fuzz.ratio, limit=system.shots)
            return self._builder_with([self.candidates[index] for _text, _score, index in matches], system)
        key = (system.shots, system.examples, system.context_mode)
        if key not in self._builders:
            self._builders[key] = self._builder_with(self._fixed_examples(system), system)
        return self._builders[key]

    @cached_property
    def candidates(self) -> list[ExampleCandidate]:
        """In a seeded random order: train sentences that were edited, show no held-out one, and have no retired
        label."""
        sentences = {
            (document_index, position): sentence
            for document_index, document in enumerate(self.documents)
            for position, sentence in enumerate(document.sentences)
            if _is_useful_example(sentence) and not self._is_near_held_out((document_index, position))
        }
        candidates = []
        for place in sorted(sentences, key=lambda place: shuffle_key(self.seed, place))[:MAX_CANDIDATES]:
            sentence = sentences[place]
            shown_texts = (self.context(place, DEFAULT_MODE).text, sentence.written or "")
            if self.scheme.offers(sentence.answer.labels) and not any(map(self._held_out.are_in, shown_texts)):
                answer = with_labels(sentence.spoken, sentence.answer, self.scheme)
                candidates.append(ExampleCandidate(place, sentence.spoken, answer))
        return candidates

    @cached_property
    def _candidate_texts(self) -> list[str]:
        return [candidate.spoken for candidate in self.candidates]

    def _is_near_held_out(self, place: Place) -> bool:
        document_index, position = place
        document = self.documents[document_index]
        if document.standalone:
            return False
        window = document.sentences[max(position - WINDOW, 0) : position + WINDOW + 1]
        return any(sentence.split in HELD_OUT for sentence in window)

    def _fixed_examples(self, system: System) -> Sequence[ExampleCandidate]:
        """The examples of a system that shows the same ones for every sentence."""
        if not system.shots:
            return []
        if system.examples == RANDOM:
            return self.candidates[: system.shots]
        label_codes = {
            index: {label.code for label in candidate.answer.labels}
            for index, candidate in enumerate(self.candidates[: prompt_versions.CANDIDATES])
        }
        indexes = prompt_versions.most_varied(label_codes, system.shots, lambda _index: True)
        return [self.candidates[index] for index in indexes]

    def _builder_with(self, examples: Sequence[ExampleCandidate], system: System) -> PromptBuilder:
        mode = system.context_mode.replace("document", "window")  # An example does not bring its whole document.
        shown = [(self.context(example.place, mode), example.answer) for example in examples]
        return replace(self._bare_builder, examples=shown)


def _is_useful_example(sentence: frozen.FrozenSentence) -> bool:
    return (
        sentence.split == TRAIN
        and sentence.spoken != sentence.written
        and len(sentence.spoken) <= prompt_versions.LONGEST_EXAMPLE
    )
