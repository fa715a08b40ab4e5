"""What goes into a release, whatever its formats.

The first pass reads the project into a spool on disk, and learns its personal data, columns and splits. The second
pass reads the spool, and gives each document redacted, numbered and with its contexts.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from annotation import gate
from annotation.repairing.taken_out import summary_may_retell
from corpus.base.copies import changed
from corpus.base.spool import Spool
from corpus.formats.datasets import cs2w
from corpus.models import Project
from corpus.pii.kinds import Mention
from corpus.pii.redaction import Redactor, Unredacted
from corpus.projects import guidelines
from corpus.text import splits
from corpus.text.context import WINDOW, Background, DocumentSentence, context_of
from corpus.text.document_notes import note_on
from corpus.text.glossary import Glossary, Term
from corpus.text.quote_index import QuoteIndex
from corpus.text.records import DEV, TEST, Identifier, Record
from corpus.text.schemes import Scheme
from corpus.text.speakers import OTHER_ROLES
from corpus.text.splits import Ratio
from evaluation.privacy import decisions, pii_survey
from evaluation.releases import histories, pseudonyms
from evaluation.statistics import snapshot
from evaluation.statistics.snapshot import DocumentSnapshot, SentenceSnapshot
from llm_jobs.llm import prompt_versions
from llm_jobs.llm.prompting import builder_without_examples
from llm_jobs.text.prompts import PromptBuilder

# Why a final is left out. A release's report stores these, beside the stages of the sentences that are not final.
CONTEXT_CROSSES_SPLITS = "at_cut"
FINAL_TOO_LATE = "late"
NOT_THE_SUBJECT = "not_subject"
GUESSED_NOT_THE_SUBJECT = "not_subject_guessed"

SMALLEST_PHONE_NUMBER = 10**10  # an id this long may be replaced by a placeholder, which is text

HeldOut = QuoteIndex[tuple[str, int]]  # the dev and test sentences, each under its split and primary key


@dataclass(frozen=True, slots=True)
class ReleaseOptions:
    """What a release holds. It is stored with the release, under keys that never change."""

    formats: Sequence[str] = ("coas2w",)
    by_sentence: bool = False
    keep_personal: bool = False
    real_names: bool = False
    # Leaves out the reviews that are hidden from peers, since whoever uses a page or the API may still have to review.
    hide_peers: Annotated[bool, Field(alias="veil")] = False
    subject_only: bool = False  # interviewers and narrators get no records, even where their role is a guess
    clips: bool = False  # the records' sound

    def to_json(self) -> dict[str, Any]:
        stored: dict[str, Any] = _OPTIONS_JSON.dump_python(self, mode="json", by_alias=True)
        return stored

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "ReleaseOptions":
        return _OPTIONS_JSON.validate_python(stored)


_OPTIONS_JSON = TypeAdapter(ReleaseOptions)


@dataclass(frozen=True, slots=True)
class ReleaseDocument:
    """A document as the writers get it."""

    stored: DocumentSnapshot  # all its sentences, redacted
    released: list[SentenceSnapshot]  # the finals that go into a split
    left_out: Counter[str]  # the other sentences, by reason
    unsplit: list[SentenceSnapshot]  # of those, the finals that lack nothing but a split


class Contents:
    """Making one runs the first pass, and `documents` is the second."""

    def __init__(
        self,
        project: Project,
        options: ReleaseOptions,
        spool: Spool[DocumentSnapshot],
        advance: Callable[[int], None] = lambda _sentences: None,
    ) -> None:
        self.project = project
        self.options = options
        self.spool = spool
        self.pseudonyms = {} if options.real_names else pseudonyms.by_username(project)
        self.survey = pii_survey.Survey(project)
        self.imported_columns: dict[str, None] = {}  # an ordered set
        self.used_splits: set[str] = set()
        self.most_references = 1  # of one sentence
        self.peers_hidden_count = 0  # sentences with a history whose reviews are still hidden from peers
        # A column of mixed numbers and strings would not load as a table, so one string makes strings of them all.
        self._numeric_ids = True
        self._numeric_document_names = True
        self._drawn_splits: dict[int, str] = {}  # by sentence, in a split by sentence
        self._numbers: dict[int, dict[int, list[Mention]]] = {}  # in the spoken texts, by document and position
        self._held_out_loaders: list[Callable[[], DocumentSnapshot]] = []

        # An open read would keep SQLite from writing, and so from clearing up after a failure.
        with closing(snapshot.documents(project)) as documents:
            self._read(documents, advance)
        self.survey.add_free_text()
        self.redactor = self._make_redactor()

    def _read(self, documents: Iterator[DocumentSnapshot], advance: Callable[[int], None]) -> None:
        with_histories = "full" in self.options.formats
        if with_histories:
            documents = histories.attach(self.project, documents, self.pseudonyms, self.options.hide_peers)
        draw_keys: dict[int, str] = {}
        for document in map(_without_outdated_summary, documents):
            numbers = self.survey.add(document)
            self._numbers[document.pk] = {position: found for position, found in enumerate(numbers) if found}
            if with_histories:
                self.peers_hidden_count += sum(sentence.stage == "partial" for sentence in document.sentences)
            if not document.info.numbered:
                self._numeric_document_names = False
            for position, sentence in enumerate(document.sentences):
                record = sentence.record
                if not _stays_a_number(record.id):
                    self._numeric_ids = False
                if not record.answer:
                    continue
                self.most_references = max(self.most_references, len(record.references))
                self.imported_columns |= dict.fromkeys(sorted(cs2w.without_strings(record.extra)))
                if self.options.by_sentence and not sentence.split_given:
                    draw_keys[sentence.pk] = f"{document.info.name}:{position}"
                else:
                    self.used_splits.add(record.split)
            self._spool(document)
            advance(len(document.sentences))
        self._draw_splits(draw_keys)

    def _spool(self, document: DocumentSnapshot) -> None:
        load = self.spool.add(document)
        if self.options.by_sentence or any(sentence.record.split in (DEV, TEST) for sentence in document.sentences):
            self._held_out_loaders.append(load)

    def _draw_splits(self, draw_keys: dict[int, str]) -> None:
        """A sentence's key, with the seed, decides its split."""
        ratio = Ratio.parse(self.project.split_ratio)
        drawn = splits.by_sentence(list(draw_keys.values()), ratio, self.project.split_seed)
        self._drawn_splits = dict(zip(draw_keys, drawn, strict=True))
        self.used_splits.update(drawn)

    def _make_redactor(self) -> Redactor:
        if self.options.keep_personal:
            return Unredacted(self.pseudonyms)
        findings = self.survey.findings.values()
        to_replace = {finding.value: finding.kind for finding in findings if finding.replaced}
        to_keep = {finding.value for finding in findings if finding.decision == decisions.KEEP}
        return Redactor(to_replace, to_keep, self.pseudonyms)

    def _with_drawn_splits(self, document: DocumentSnapshot) -> DocumentSnapshot:
        if not self.options.by_sentence:
            return document
        return document.map_records(self._with_drawn_split)

    def _with_drawn_split(self, sentence: SentenceSnapshot) -> Record:
        if sentence.split_given:
            return sentence.record
        split = self._drawn_splits.get(sentence.pk, "")
        history = sentence.record.history
        if history:
            history = replace(history, split_given=bool(split))
        return replace(sentence.record, split=split, history=history)

    def held_out(self) -> HeldOut:
        """The dev and test finals, each as spoken and as each of its references has it."""
        index: HeldOut = QuoteIndex()
        for load in self._held_out_loaders:
            for sentence in self._with_drawn_splits(load()).sentences:
                record = sentence.record
                if record.answer and record.split in (DEV, TEST):
                    for text in {record.spoken_text, *record.references}:
                        index.add(self.redactor.text(text), (record.split, sentence.pk))
        return index

    def builder(self, held_out: HeldOut) -> PromptBuilder:
        """Drafting's prompt builder, without the lines of the prompt and guideline that quote a held-out sentence."""
        prompt = prompt_versions.current_prompt(self.project)
        guideline = guidelines.current(self.project)
        builder = builder_without_examples(self.project, prompt.template, guideline.text)
        template = held_out.without(self.redactor.text(builder.template))
        guideline_text = held_out.without(self.redactor.text(builder.guideline))
        return PromptBuilder(
            self.scheme, template, guideline_text, personal=None, additions=prompt.additions, glossary=self.glossary
        )

    @cached_property
    def glossary(self) -> Glossary:
        """Without the entries that hold personal data."""
        terms = gate.glossary(self.project).terms
        texts = [text for term in terms for text in (term.spoken, term.written)]
        personal = self.redactor.texts_to_redact(texts, speakers=(), standalone=True)
        return Glossary(term for term in terms if personal.isdisjoint((term.spoken, term.written)))

    @cached_property
    def scheme(self) -> Scheme:
        """Redacted, since a label's definition and examples may quote the corpus."""
        scheme = gate.scheme(self.project)
        redact = self.redactor.text
        labels = (
            replace(
                label,
                definition_zh=redact(label.definition_zh),
                definition_en=redact(label.definition_en),
                examples=tuple((redact(spoken), redact(written)) for spoken, written in label.examples),
            )
            for label in scheme.labels
        )
        return replace(scheme, labels=tuple(labels))

    def listed_terms(self) -> list[Term]:
        """The glossary, redacted. A name has the placeholder that it has in the sentences."""
        redact = self.redactor.text
        terms = (Term(redact(term.spoken), redact(term.written)) for term in gate.listed_terms(self.project))
        return list({term.spoken: term for term in terms}.values())

    def documents(self) -> Iterator[ReleaseDocument]:
        next_number = 1
        for spooled in self.spool:
            document = self._with_drawn_splits(spooled)
            prepared = self._prepare(document, next_number)
            next_number += len(document.sentences)
            released = []
            unsplit = []
            left_out: Counter[str] = Counter()
            for position, sentence in enumerate(prepared.sentences):
                if reason := self._reason_to_leave_out(document, position):
                    left_out[reason] += 1
                    if reason == FINAL_TOO_LATE:
                        unsplit.append(sentence)
                else:
                    released.append(sentence)
            yield ReleaseDocument(prepared, released, left_out, unsplit)

    def _prepare(self, document: DocumentSnapshot, first_number: int) -> DocumentSnapshot:
        """Redacts the records, and gives each its document's name, its context and, if it has no id, a number."""
        numbers = [self._numbers[document.pk].get(position, []) for position in range(len(document.sentences))]
        unredacted = [sentence.record for sentence in document.sentences]
        info, records = self.redactor.document(document.info, unredacted, numbers)
        keeps_number = self._numeric_document_names and info.name == document.info.name
        name: Identifier = int(info.name) if keeps_number else info.name
        neighbours = [
            _as_neighbour(position, record, sentence.sensitive)
            for position, (sentence, record) in enumerate(zip(document.sentences, records, strict=True))
        ]
        about = info.about
        background = Background(note_on(about.age, about.gender, about.region, about.topics), info.summary)
        sentences = []
        for position, (sentence, record) in enumerate(zip(document.sentences, records, strict=True)):
            window = context_of(neighbours, position, info.standalone, background=background)
            record_id = first_number + position if record.id is None else record.id
            if not self._numeric_ids:
                record_id = str(record_id)
            record = changed(record, id=record_id, document=name, context=window.text, window=window)
            sentences.append(changed(sentence, record=record))
        return DocumentSnapshot(document.pk, info, sentences)

    def _reason_to_leave_out(self, document: DocumentSnapshot, position: int) -> str:
        """Empty for a sentence that is released."""
        sentence = document.sentences[position]
        if sentence.record.answer is None:
            return sentence.stage
        if self.options.subject_only and sentence.record.role in OTHER_ROLES:
            return GUESSED_NOT_THE_SUBJECT if sentence.record.guess else NOT_THE_SUBJECT
        if not sentence.record.split:
            return FINAL_TOO_LATE
        if document.info.standalone or sentence.split_given or self.options.by_sentence:
            return ""
        window = document.sentences[max(position - WINDOW, 0) : position + WINDOW + 1]
        if any(neighbour.record.split not in ("", sentence.record.split) for neighbour in window):
            return CONTEXT_CROSSES_SPLITS
        return ""


def _without_outdated_summary(document: DocumentSnapshot) -> DocumentSnapshot:
    if document.info.summary and summary_may_retell(document.pk):
        return replace(document, info=replace(document.info, summary="", summary_model=""))
    return document


def _stays_a_number(record_id: Identifier | None) -> bool:
    if not record_id:
        return True
    return isinstance(record_id, int) and abs(record_id) < SMALLEST_PHONE_NUMBER


def _as_neighbour(position: int, record: Record, sensitive: bool) -> DocumentSentence:
    rewrite = record.answer.written_text if record.answer else None
    return DocumentSentence(
        position, record.spoken_text, rewrite, record.speaker, sensitive, record.context, record.role, record.guess
    )
