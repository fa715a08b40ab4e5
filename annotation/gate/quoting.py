"""Free text may quote what is withheld: a comment, the guideline, a label's definition, an imported column."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db.models import Max

from annotation.gate.withholding import CONSENTED, SENSITIVE, is_sensitive, is_withdrawn
from annotation.models import Annotation, SentenceState
from annotation.models.work import States
from corpus.formats.datasets.json_values import with_strings
from corpus.models import Document, Project
from corpus.text.characters import comparable
from corpus.text.context import Background, DocumentSentence
from corpus.text.document_notes import note_on
from corpus.text.passage_index import PassageIndex
from corpus.text.records import Answer
from corpus.text.schemes import Scheme

HIDDEN = "[已隐去]"
WIDEST_CONTEXT = 15  # sentences that a reviewer can see on each side


@dataclass(frozen=True, slots=True)
class _WithheldText:
    passages: PassageIndex = field(default_factory=PassageIndex)
    # Each sensitive sentence with its document, since some are too short to have a passage.
    sentences: set[tuple[int, str]] = field(default_factory=set)
    last_found_sensitive: dict[int, datetime] = field(default_factory=dict)  # by document


def passages_of(states: States, sensitive: bool, passages: PassageIndex | None = None) -> PassageIndex:
    """The passages of these sentences and of all their rewrites, added to `passages` if that is given."""
    passages = PassageIndex() if passages is None else passages
    for spoken in states.values_list("sentence__spoken_text", flat=True):
        passages.add(spoken, sensitive)
    rewrites = Annotation.unfiltered.filter(sentence__in=states.values("pk")).values_list("written_text", flat=True)
    for written in rewrites.distinct():
        passages.add(written, sensitive)
    return passages


@lru_cache(maxsize=16)
def _withheld_text(project: int, stamp: str) -> _WithheldText:
    if not stamp:  # nothing has ever been withheld
        return _WithheldText()
    states = SentenceState.unfiltered.filter(project=project)
    passages = passages_of(states.exclude(CONSENTED), sensitive=False)
    passages = passages_of(states.filter(SENSITIVE), sensitive=True, passages=passages)
    sensitive = states.filter(SENSITIVE).values_list("sentence__document", "sentence__spoken_text")
    last_found = states.filter(SENSITIVE).values_list("sentence__document").annotate(Max("exclusion__created_at"))
    return _WithheldText(passages, {(document, comparable(spoken)) for document, spoken in sensitive}, dict(last_found))


def withheld_passages(project: Project) -> PassageIndex:
    return _withheld_text(project.pk, project.withheld_stamp).passages


def remark(project: Project, text: str, beside: str = "") -> str:
    """Free text for people, with HIDDEN in place of its quotes. `beside` is the sentence that the text is about."""
    return withheld_passages(project).without(text, beside, HIDDEN)


def without_quotes(project: Project, text: str) -> str:
    """Free text for a prompt, where a quote is dropped and nothing takes its place."""
    return withheld_passages(project).without(text)


def answer(project: Project, stored: Answer, beside: str) -> Answer:
    """The answer with HIDDEN in place of the quotes in its labels' notes."""
    if not (project.withheld_stamp and any(label.note for label in stored.labels)):
        return stored
    labels = tuple(replace(label, note=remark(project, label.note, beside)) for label in stored.labels)
    return replace(stored, labels=labels)


def scheme(project: Project, earlier: Scheme | None = None) -> Scheme:
    """The project's scheme, or an earlier version of it, with no quote in its labels' definitions and examples."""
    unfiltered = earlier or project.scheme
    if not (passages := withheld_passages(project)):
        return unfiltered
    labels = (
        replace(
            label,
            definition_zh=passages.without(label.definition_zh),
            definition_en=passages.without(label.definition_en),
            examples=tuple(pair for pair in label.examples if not any(map(passages.are_in, pair))),
        )
        for label in unfiltered.labels
    )
    return replace(unfiltered, labels=tuple(labels))


def summary(project: Project, document: Document) -> str:
    """Empty if it was written before a sentence was found sensitive: it may retell that sentence in other words."""
    if not document.summary or is_withdrawn(document):
        return ""
    if document.summary_read_at and found_sensitive_since(project, document.pk, document.summary_read_at):
        return ""
    return without_quotes(project, document.summary)


def found_sensitive_since(project: Project, document_id: int, read_at: datetime) -> bool:
    """Whether someone who read the document then may have read a sentence that is sensitive now."""
    found_at = _withheld_text(project.pk, project.withheld_stamp).last_found_sensitive.get(document_id)
    return bool(found_at and found_at >= read_at)


def background(project: Project, document: Document) -> Background:
    note = note_on(document.age, document.gender, document.region, document.topics)
    return Background(without_quotes(project, note), summary(project, document))


def columns(project: Project, extra: Mapping[str, Any], document: int, beside: str) -> Mapping[str, Any]:
    """The other columns that a sentence was imported with, with HIDDEN for each cell that quotes withheld text."""
    withheld = _withheld_text(project.pk, project.withheld_stamp)
    if not (extra and (withheld.passages or withheld.sentences)):
        return extra

    def hide_if_quoting(cell: str) -> str:
        quotes = withheld.passages.are_in(cell, beside) or (document, comparable(cell)) in withheld.sentences
        return HIDDEN if quotes else cell

    return {key: with_strings(value, hide_if_quoting) for key, value in extra.items()}


def imported_context(project: Project, imported_fields: Mapping[str, Any], beside: str) -> str | None:
    """The context that a sentence was imported with, from its `given`. None if that quotes withheld text."""
    context: str | None = imported_fields.get("context")
    return None if context and withheld_passages(project).are_in(context, beside) else context


def context_line(
    project: Project,
    position: int,
    spoken: str,
    rewrite: str | None,
    speaker: str,
    reason: str | None,
    imported_fields: Mapping[str, Any],
    role: str,
    guess: str,
) -> DocumentSentence:
    """A sentence as a part of another's context. `reason` is that of its exclusion."""
    if is_sensitive(reason):
        return DocumentSentence(position, HIDDEN, sensitive=True)
    context = imported_context(project, imported_fields, spoken)
    return DocumentSentence(position, spoken, rewrite, speaker, imported_context=context, role=role, guess=guess)


def quotes_a_neighbour(project: Project, state: SentenceState, written: str) -> bool:
    """Whether a rewrite takes text from a sensitive sentence nearby, as one typed before that was excluded may."""
    sentence = state.sentence
    if not withheld_passages(project).are_in(written, sentence.spoken_text):
        return False
    nearby = SentenceState.unfiltered.around(sentence, WIDEST_CONTEXT).filter(SENSITIVE)
    return passages_of(nearby, sensitive=False).are_in(written, sentence.spoken_text)
