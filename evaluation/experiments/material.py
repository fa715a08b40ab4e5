"""What a system is shown: the release's contexts, and examples from its train split."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from rapidfuzz import fuzz, process

from annotation import gate
from corpus.text.context import DEFAULT_MODE, MODES, WINDOW, Context, DocumentSentence, context_of
from corpus.text.quote_index import QuoteIndex
from corpus.text.records import DEV, TEST, TRAIN, Answer
from corpus.text.splits import lot
from evaluation.experiments.designs import RANDOM, SIMILAR
from evaluation.models import Item, Release, System
from evaluation.releases import frozen, labels, withholding
from evaluation.training.training_job import with_labels
from llm_jobs.llm import prompt_versions
from llm_jobs.llm.drafting_contexts import WIDEST_REACH
from llm_jobs.text.prompts import PromptBuilder

MOST_CANDIDATES = 5_000

Place = tuple[int, int]


class Material:
    def __init__(self, release: Release, template: str, guideline: str, seed: int) -> None:
        self.project, self.documents, self.seed = release.project, frozen.read(release), seed
        held_out: QuoteIndex[int] = QuoteIndex()
        for sentence in (one for document in self.documents for one in document.sentences if one.split in (DEV, TEST)):
            held_out.add(sentence.spoken, 0)
            held_out.add(sentence.written or "", 0)
        self._held_out = held_out
        self._release, self._template, self._guideline = release, template, guideline
        self.renew()

    def renew(self) -> None:
        """Asks the gate again. Raises Withheld if the release is."""
        withholding.check(self._release)
        bare = prompt_versions.builder_without_examples(self.project, self._template, self._guideline)
        template, guideline = map(self._held_out.without, (bare.template, bare.guideline))
        self.scheme = gate.scheme(self.project, labels.scheme_of(self._release))
        self._builder = replace(bare, scheme=self.scheme, template=template, guideline=guideline)
        self._builders: dict[tuple[int, str], PromptBuilder] = {}

    def context(self, place: Place, mode: str, own: Mapping[Place, str] | None = None) -> Context:
        """With `own`, the sentences before are the system's own rewrites, or as spoken where it made none."""
        (number, position), reach = place, MODES[mode].reach
        document = self.documents[number]
        reach = 0 if document.standalone else WIDEST_REACH if reach is None else reach
        first = max(position - reach, 0)
        # An imported context is the paper's own kind, and would hide the difference between the others.
        as_given = document.standalone or (mode == DEFAULT_MODE and own is None)
        lines = [
            DocumentSentence(
                at,
                one.spoken,
                one.written if own is None else own.get((number, at)),
                "",
                one.sensitive,
                one.given if as_given else None,
            )
            for at, one in enumerate(document.sentences[first : position + reach + 1], first)
        ]
        return context_of(lines, position - first, document.standalone, mode)

    def builder(self, system: System, item: Item) -> PromptBuilder:
        if system.shots and system.examples == SIMILAR:
            alike = process.extract(item.spoken_text, self._texts, scorer=fuzz.ratio, limit=system.shots)
            return self._with([index for _text, _score, index in alike], system)
        if (key := (system.shots, system.examples + system.context_mode)) not in self._builders:
            self._builders[key] = self._with(self._chosen(system) if system.shots else [], system)
        return self._builders[key]

    def _chosen(self, system: System) -> Sequence[int]:
        if system.examples == RANDOM:
            return range(len(self.candidates))[: system.shots]
        first = enumerate(self.candidates[: prompt_versions.CANDIDATES])
        return prompt_versions.most_varied(
            {n: {applied.code for applied in answer.labels} for n, (_place, answer) in first},
            system.shots,
            lambda _n: True,
        )

    def _with(self, indexes: Sequence[int], system: System) -> PromptBuilder:
        mode = system.context_mode.replace("document", "window")
        return replace(
            self._builder,
            examples=[(self.context(self.candidates[n][0], mode), self.candidates[n][1]) for n in indexes],
        )

    @cached_property
    def candidates(self) -> list[tuple[Place, Answer]]:
        """In the order of their lots: train sentences that were edited, and that show no held-out one."""
        found = []
        for number, document in enumerate(self.documents):
            for at, one in enumerate(document.sentences):
                near = [] if document.standalone else document.sentences[max(at - WINDOW, 0) : at + WINDOW + 1]
                apart = not any(other.split in (DEV, TEST) for other in near)
                if (
                    one.split == TRAIN
                    and apart
                    and one.spoken != one.written
                    and len(one.spoken) <= prompt_versions.LONGEST_EXAMPLE
                ):
                    found.append(((number, at), one))
        drawn = sorted(found, key=lambda pair: lot(self.seed, pair[0]))[:MOST_CANDIDATES]
        return [
            (place, with_labels(one.spoken, one.answer, self.scheme))
            for place, one in drawn
            if not any(
                self._held_out.are_in(text) for text in (self.context(place, DEFAULT_MODE).text, one.written or "")
            )
        ]

    @cached_property
    def _texts(self) -> list[str]:
        return [self.documents[number].sentences[at].spoken for (number, at), _answer in self.candidates]
