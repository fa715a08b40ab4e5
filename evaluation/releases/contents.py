"""What goes into a release. One pass reads the project and learns what it holds; a second one writes it."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

from annotation import gate
from annotation.sentences import full_history
from corpus.base.batches import weighed
from corpus.base.spool import Spool
from corpus.formats import cs2w
from corpus.models import Project, User
from corpus.pii.redaction import Redactor, Unredacted
from corpus.projects import guidelines
from corpus.text import splits
from corpus.text.context import WINDOW, DocumentSentence, context_of
from corpus.text.history_schema import ActionEntry, AnnotationEntry, SentenceHistory
from corpus.text.quote_index import QuoteIndex
from corpus.text.records import DEV, TEST, TRAIN, Record
from corpus.text.schemes import Scheme
from corpus.text.splits import Ratio
from evaluation.privacy import pii_survey
from evaluation.releases import pseudonyms
from evaluation.statistics import snapshot
from evaluation.statistics.snapshot import Entry, Stored
from llm_jobs.llm import prompt_versions
from llm_jobs.text.prompts import PromptBuilder

AT_CUT, LATE = "at_cut", "late"
LEAST_PHONE_NUMBER = 10**10  # a longer id may be replaced, and is then text


@dataclass(frozen=True, slots=True)
class Options:
    formats: Sequence[str] = ("coas2w",)
    by_sentence: bool = False
    keep_personal: bool = False
    real_names: bool = False
    # Whoever is at a page may still be asked to review, so work that is hidden from reviewers stays out.
    veil: bool = False


@dataclass(frozen=True, slots=True)
class Finished:
    """A document as the writers get it. `entries` are all its sentences; `released` are the finals that have a side."""

    stored: Stored
    released: list[Entry]
    left_out: Counter[str]


class Contents:
    def __init__(
        self,
        project: Project,
        options: Options,
        spool: Spool[Stored],
        advance: Callable[[int], None] = lambda _sentences: None,
    ) -> None:
        self.project, self.options, self.spool = project, options, spool
        self.people = {} if options.real_names else pseudonyms.of(project)
        self.survey = pii_survey.Survey(project)
        self.extras: dict[str, None] = {}
        self.numeric_ids = self.numeric_names = True
        self.splits: set[str] = set()
        self.hidden = 0  # sentences whose reviews are still hidden from other reviewers
        self._drawn: dict[int, str] = {}
        self._held_out: list[Callable[[], Stored]] = []
        # An open read would keep SQLite from writing, and so from clearing up after a failure.
        with closing(snapshot.documents(project)) as documents:
            self._read(documents, advance)
        self.survey.add_remarks()
        found = self.survey.found.values()
        chosen = {one.value: one.kind for one in found if one.replaced}
        kept = {one.value for one in found if one.decision == pii_survey.KEEP}
        self.redactor = Unredacted(self.people) if options.keep_personal else Redactor(chosen, kept, self.people)

    def _read(self, documents: Iterator[Stored], advance: Callable[[int], None]) -> None:
        lots: dict[int, str] = {}
        for stored in self._whole(documents) if "full" in self.options.formats else documents:
            self.survey.add(stored)
            self.numeric_names &= stored.facts.numbered
            for position, entry in enumerate(stored.entries):
                self.numeric_ids &= isinstance(own := entry.record.id or 0, int) and abs(own) < LEAST_PHONE_NUMBER
                if entry.record.answer:
                    self.extras |= dict.fromkeys(sorted(cs2w.without_strings(entry.record.extra)))
                    if self.options.by_sentence and not entry.split_given:
                        lots[entry.pk] = f"{stored.facts.name}:{position}"
                    else:
                        self.splits.add(entry.record.split)
            again = self.spool.add(stored)
            if self.options.by_sentence or any(entry.record.split in (DEV, TEST) for entry in stored.entries):
                self._held_out.append(again)
            advance(len(stored.entries))
        drawn = splits.by_sentence(list(lots.values()), Ratio.parse(self.project.split_ratio), self.project.split_seed)
        self._drawn = dict(zip(lots, drawn, strict=True))
        self.splits |= set(drawn)

    def _whole(self, documents: Iterator[Stored]) -> Iterator[Stored]:
        names = {pk: self.people.get(name, name) for pk, name in User.objects.values_list("pk", "username")}
        for chunk in weighed(documents, lambda stored: len(stored.entries)):
            found = full_history.read([stored.pk for stored in chunk], self.project.scheme, names, self.options.veil)
            yield from (self._with_histories(stored, found) for stored in chunk)

    def _with_histories(self, stored: Stored, found: Mapping[int, SentenceHistory]) -> Stored:
        self.hidden += sum(entry.stage == "partial" for entry in stored.entries)
        sensitive = [index for index, entry in enumerate(stored.entries) if entry.sensitive]
        # An imported context quotes the neighbours, so it has to go where one of them is sensitive.
        beside = {entry.pk for at in sensitive for entry in stored.entries[max(at - WINDOW, 0) : at + WINDOW + 1]}

        def with_history(entry: Entry) -> Record:
            own = _screened(self.project, found.get(entry.pk) or SentenceHistory(), entry.record.spoken_text)
            if entry.pk in beside or entry.record.context is None:
                own = replace(own, given={key: value for key, value in own.given.items() if key != "context"})
            if entry.sensitive:
                own = SentenceHistory(given=own.given, status=own.status, exclusions=own.exclusions)
            if entry.record.answer and not own.annotations:  # a repair has replaced it in this very moment
                return replace(entry.record, answer=None, history=own)
            return replace(entry.record, history=own)

        return stored.changed(with_history)

    def _sided(self, stored: Stored) -> Stored:
        return stored.changed(self._with_drawn_split) if self.options.by_sentence else stored

    def _with_drawn_split(self, entry: Entry) -> Record:
        if entry.split_given:
            return entry.record
        split, own = self._drawn.get(entry.pk, ""), entry.record.history
        return replace(entry.record, split=split, history=own and replace(own, split_given=bool(split)))

    def held_out(self) -> QuoteIndex[tuple[str, int]]:
        """The dev and test finals, each as spoken and as written, under its side and id."""
        quotes: QuoteIndex[tuple[str, int]] = QuoteIndex()
        for again in self._held_out:
            for entry in self._sided(again()).entries:
                if (record := entry.record).answer and record.split in (DEV, TEST):
                    for text in {record.spoken_text, record.answer.written_text}:
                        quotes.add(self.redactor.text(text), (record.split, entry.pk))
        return quotes

    def builder(self, held_out: QuoteIndex[tuple[str, int]]) -> PromptBuilder:
        """Drafting's own prompt, without those lines of the guideline that quote a held-out sentence."""
        prompt, guideline = prompt_versions.current_prompt(self.project), guidelines.current(self.project)
        bare = prompt_versions.builder_without_examples(self.project, prompt.template, guideline.text)
        template, text = (held_out.without(self.redactor.text(text)) for text in (bare.template, bare.guideline))
        return PromptBuilder(self.scheme, template, text, personal=None)

    @cached_property
    def scheme(self) -> Scheme:
        """A label's definition and examples may quote the corpus."""
        scheme, text = gate.scheme(self.project), self.redactor.text
        labels = (
            replace(
                label,
                definition_zh=text(label.definition_zh),
                definition_en=text(label.definition_en),
                examples=tuple((text(spoken), text(written)) for spoken, written in label.examples),
            )
            for label in scheme.labels
        )
        return replace(scheme, labels=tuple(labels))

    def documents(self) -> Iterator[Finished]:
        running = count(1)
        for stored in map(self._sided, self.spool):
            facts, records = self.redactor.document(stored.facts, [entry.record for entry in stored.entries])
            # A column of mixed numbers and strings would not load as a table.
            name: Any = int(facts.name) if self.numeric_names and facts.name == stored.facts.name else facts.name
            lines = [
                DocumentSentence(
                    index,
                    r.spoken_text,
                    r.answer.written_text if r.answer else None,
                    r.speaker,
                    entry.sensitive,
                    r.context,
                )
                for index, (entry, r) in enumerate(zip(stored.entries, records, strict=True))
            ]
            entries, released, left_out = [], [], Counter[str]()
            for index, (entry, record, number) in enumerate(zip(stored.entries, records, running, strict=False)):
                window = context_of(lines, index, facts.standalone)
                own_id = number if record.id is None else record.id
                record = replace(
                    record,
                    id=own_id if self.numeric_ids else str(own_id),
                    document=name,
                    context=window.text,
                    window=window,
                )
                entries.append(replace(entry, record=record))
                if reason := self._why_not(stored, index):
                    left_out[reason] += 1
                else:
                    released.append(entries[-1])
            yield Finished(Stored(stored.pk, facts, entries), released, left_out)

    def _why_not(self, stored: Stored, index: int) -> str:
        entry = stored.entries[index]
        if entry.record.answer is None:
            return entry.stage
        if not entry.record.split:
            return LATE
        if stored.facts.standalone or entry.split_given or self.options.by_sentence:
            return ""
        near = stored.entries[max(index - WINDOW, 0) : index + WINDOW + 1]
        return AT_CUT if any(other.record.split not in ("", entry.record.split) for other in near) else ""


def _screened(project: Project, history: SentenceHistory, spoken: str) -> SentenceHistory:
    """Without the lines of its comments and notes that quote what is withheld."""
    if not gate.withheld_passages(project):
        return history

    def remark(text: str) -> str:
        return gate.remark(project, text, spoken)

    def act(one: ActionEntry) -> ActionEntry:
        return replace(one, text=remark(one.text))

    def judgement(one: AnnotationEntry) -> AnnotationEntry:
        return replace(one, labels=tuple(replace(label, note=remark(label.note)) for label in one.labels))

    return replace(
        history,
        annotations=tuple(map(judgement, history.annotations)),
        threads=tuple(replace(thread, comments=tuple(map(act, thread.comments))) for thread in history.threads),
        gold=history.gold and act(history.gold),
        draft_failure=remark(history.draft_failure),
    )


def training_texts(records: Sequence[Record]) -> set[str]:
    """All that the training records among these show to a model."""
    texts = set()
    for record in records:
        if record.split == TRAIN and record.answer and (window := record.window):
            texts |= {record.spoken_text, record.answer.written_text, window.given or ""}
            texts |= {neighbour.text for neighbour in (*window.before, *window.after)}
    return texts
