"""What a system is shown: the release's contexts, and examples from its train split."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from annotation import gate
from corpus.text.context import DEFAULT_MODE, MODES, WINDOW, Background, Context, DocumentSentence, context_of
from corpus.text.glossary import Glossary, Term
from corpus.text.quote_index import QuoteIndex
from corpus.text.records import DEV, TEST, TRAIN, Answer
from corpus.text.splits import shuffle_key
from evaluation.experiments.designs import GUIDELINE, RANDOM, SIMILAR
from evaluation.models import Item, Release, System
from evaluation.releases import frozen, labels, withholding
from evaluation.training.preparation import with_labels
from llm_jobs.llm import prompt_examples
from llm_jobs.llm.drafting_contexts import WIDEST_REACH
from llm_jobs.llm.prompting import builder_without_examples
from llm_jobs.text.prompts import Example, PromptBuilder, SentencePrompt
from llm_jobs.text.questions import GLOSSARY, NOTE, SPEAKERS, SUMMARY
from llm_jobs.text.similar_sentences import SimilarSentences

MAX_CANDIDATES = 5_000
HELD_OUT = (DEV, TEST)

Place = tuple[int, int]  # the index of a document in the release, and of a sentence in that document


class ExampleCandidate(NamedTuple):
    """A train sentence that may serve as an example in a prompt."""

    place: Place
    spoken: str
    answer: Answer
    corrected: bool  # a person changed its draft


class SystemInputs:
    """Builds each system's prompts from a release, so that none shows a held-out sentence's answer."""

    def __init__(self, release: Release, template: str, guideline: str, seed: int) -> None:
        self.project = release.project
        self.documents = frozen.read(release)
        self.seed = seed
        self.glossary = Glossary({Term(*entry) for document in self.documents for entry in document.glossary})
        self._release = release
        self._template = template
        self._guideline = guideline
        self._held_out: QuoteIndex[int] = QuoteIndex()
        for document in self.documents:
            for sentence in document.sentences:
                if sentence.split in HELD_OUT:
                    self._held_out.add(sentence.spoken, 0)
                    for written in (sentence.written or "", *sentence.alternatives):
                        self._held_out.add(written, 0)
        self.renew()

    def renew(self) -> None:
        """Asks the gate again. Raises Withheld if the release is."""
        withholding.require_not_withheld(self._release)
        builder = builder_without_examples(self.project, self._template, self._guideline)
        self.scheme = gate.scheme(self.project, labels.scheme_of(self._release))
        self._bare_builder = replace(
            builder,
            scheme=self.scheme,
            template=self._held_out.without(builder.template),
            guideline=self._held_out.without(builder.guideline),
            glossary=self.glossary,
        )
        self._builders: dict[str, PromptBuilder] = {}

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
                sentence.speaker,
                sentence.sensitive,
                sentence.imported_context if use_imported_context else None,
                sentence.role,
                sentence.guess,
            )
            for index, sentence in enumerate(document.sentences[first : position + reach + 1], first)
        ]
        background = Background(document.note, document.summary)
        return context_of(sentences, position - first, document.standalone, mode, background)

    def prompt(self, system: System, item: Item, rewrites: Mapping[Place, str] | None = None) -> SentencePrompt:
        context = self.context((item.document, item.position), system.context_mode, rewrites)
        if system.shots and system.examples == SIMILAR:
            builder = self._builder_with(self._most_similar(item.spoken_text, system.shots), system)
        else:
            if system.name not in self._builders:
                self._builders[system.name] = self._builder_with(self._fixed_examples(system), system)
            builder = self._builders[system.name]
        if not system.similar:
            return SentencePrompt(builder, context)
        shown = {example.spoken_text for example, _answer in builder.examples}
        matches = self._most_similar(item.spoken_text, system.similar + len(shown))
        chosen = [match for match in matches if match.spoken not in shown][: system.similar]
        return SentencePrompt(builder, context, similar=[self._alone(example) for example in reversed(chosen)])

    def _alone(self, example: ExampleCandidate) -> Example:
        """Without its neighbours."""
        document_index, position = example.place
        sentence = self.documents[document_index].sentences[position]
        context = Context(sentence.spoken, speaker=sentence.speaker, role=sentence.role, guess=sentence.guess)
        return context, example.answer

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
                candidates.append(
                    ExampleCandidate(place, sentence.spoken, answer, sentence.outcome in prompt_examples.CORRECTED)
                )
        return candidates

    @cached_property
    def _index(self) -> SimilarSentences:
        return SimilarSentences([each.spoken for each in self.candidates], [each.corrected for each in self.candidates])

    def _most_similar(self, text: str, count: int) -> list[ExampleCandidate]:
        """Where too few resemble it, others fill up, so that a system has the number of examples that it says."""
        indexes = dict.fromkeys([*self._index.nearest(text, count), *range(min(count, len(self.candidates)))])
        return [self.candidates[index] for index in list(indexes)[:count]]

    @cached_property
    def additions_with_data(self) -> set[str]:
        """The additions that this release has something for. The others would change no question."""
        sentences = (sentence for document in self.documents for sentence in document.sentences)
        has_data = {
            SPEAKERS: any(sentence.speaker or sentence.role for sentence in sentences),
            NOTE: any(document.note for document in self.documents),
            SUMMARY: any(document.summary for document in self.documents),
            GLOSSARY: bool(self.glossary),
            GUIDELINE: bool(self._bare_builder.guideline),
        }
        return {addition for addition, found in has_data.items() if found}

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
            for index, candidate in enumerate(self.candidates[: prompt_examples.CANDIDATES])
        }
        indexes = prompt_examples.most_varied(label_codes, system.shots, lambda _index: True)
        return [self.candidates[index] for index in indexes]

    def _builder_with(self, examples: Sequence[ExampleCandidate], system: System) -> PromptBuilder:
        mode = system.context_mode.replace("document", "window")  # An example does not bring its whole document.
        shown = [(self.context(example.place, mode), example.answer) for example in examples]
        return replace(
            self._bare_builder,
            examples=shown,
            guideline=self._bare_builder.guideline if system.guideline else "",
            additions=system.additions,
            expects_similar=bool(system.similar),
        )


def _is_useful_example(sentence: frozen.FrozenSentence) -> bool:
    return (
        sentence.split == TRAIN
        and sentence.spoken != sentence.written
        and len(sentence.spoken) <= prompt_examples.LONGEST_EXAMPLE
    )
