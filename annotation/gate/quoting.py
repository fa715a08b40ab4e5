"""Free text may quote what is withheld: a comment, the guideline, a label's definition, an imported column."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from annotation.gate.withholding import CONSENTED, SENSITIVE, is_sensitive
from annotation.models import Annotation, SentenceState
from annotation.models.work import States
from corpus.formats.json_values import with_strings
from corpus.models import Project
from corpus.text.characters import comparable
from corpus.text.context import DocumentSentence
from corpus.text.passage_index import PassageIndex
from corpus.text.records import Answer
from corpus.text.schemes import Scheme

HIDDEN = "[已隐去]"
WIDEST_CONTEXT = 15  # sentences that a reviewer can see on each side


@dataclass(frozen=True, slots=True)
class _Index:
    passages: PassageIndex = field(default_factory=PassageIndex)
    # Each sensitive sentence with its document, since some are too short to have a passage.
    sentences: set[tuple[int, str]] = field(default_factory=set)


def passages_of(states: States, sensitive: bool, passages: PassageIndex | None = None) -> PassageIndex:
    """Of these sentences as they were spoken, and of all their rewrites."""
    passages = PassageIndex() if passages is None else passages
    for spoken in states.values_list("sentence__spoken_text", flat=True):
        passages.add(spoken, sensitive)
    rewrites = Annotation.unfiltered.filter(sentence__in=states.values("pk")).values_list("written_text", flat=True)
    for written in rewrites.distinct():
        passages.add(written, sensitive)
    return passages


@lru_cache(maxsize=16)
def _index(project: int, stamp: str) -> _Index:
    if not stamp:
        return _Index()
    own = SentenceState.unfiltered.filter(project=project)
    passages = passages_of(own.filter(SENSITIVE), True, passages_of(own.exclude(CONSENTED), False))
    marked = own.filter(SENSITIVE).values_list("sentence__document", "sentence__spoken_text")
    return _Index(passages, {(document, comparable(spoken)) for document, spoken in marked})


def withheld_passages(project: Project) -> PassageIndex:
    return _index(project.pk, project.withheld_stamp).passages


def remark(project: Project, text: str, beside: str = "") -> str:
    """For people. `beside` is the sentence that the text is about."""
    return withheld_passages(project).without(text, beside, HIDDEN)


def without_quotes(project: Project, text: str) -> str:
    """For a prompt, where a line that is hidden leaves no trace."""
    return withheld_passages(project).without(text)


def answer(project: Project, given: Answer, beside: str) -> Answer:
    if not (project.withheld_stamp and any(applied.note for applied in given.labels)):
        return given
    return replace(
        given, labels=tuple(replace(applied, note=remark(project, applied.note, beside)) for applied in given.labels)
    )


def scheme(project: Project, earlier: Scheme | None = None) -> Scheme:
    """The project's, or an earlier one of it, with the labels' definitions and examples."""
    whole = earlier or project.scheme
    if not (passages := withheld_passages(project)):
        return whole
    labels = (
        replace(
            label,
            definition_zh=passages.without(label.definition_zh),
            definition_en=passages.without(label.definition_en),
            examples=tuple(pair for pair in label.examples if not any(map(passages.are_in, pair))),
        )
        for label in whole.labels
    )
    return replace(whole, labels=tuple(labels))


def columns(project: Project, extra: Mapping[str, Any], document: int, beside: str) -> Mapping[str, Any]:
    """The other columns that a sentence was imported with."""
    index = _index(project.pk, project.withheld_stamp)
    if not (extra and (index.passages or index.sentences)):
        return extra

    def screened(cell: str) -> str:
        quotes = index.passages.are_in(cell, beside) or (document, comparable(cell)) in index.sentences
        return HIDDEN if quotes else cell

    return {key: with_strings(value, screened) for key, value in extra.items()}


def imported_context(project: Project, given: Mapping[str, Any], beside: str) -> str | None:
    """Of a sentence's `given`. Without it, the context is made from the neighbours."""
    context: str | None = given.get("context")
    return None if context and withheld_passages(project).are_in(context, beside) else context


def context_line(
    project: Project,
    position: int,
    spoken: str,
    rewrite: str | None,
    speaker: str,
    reason: str | None,
    given: Mapping[str, Any],
) -> DocumentSentence:
    """A sentence as a part of another's context. `reason` is that of its exclusion."""
    if is_sensitive(reason):
        return DocumentSentence(position, HIDDEN, sensitive=True)
    return DocumentSentence(position, spoken, rewrite, speaker, given_context=imported_context(project, given, spoken))


def quotes_a_neighbour(project: Project, state: SentenceState, written: str) -> bool:
    """Whether a rewrite takes text from a sensitive sentence nearby, as one typed before that was excluded may."""
    sentence = state.sentence
    if not withheld_passages(project).are_in(written, sentence.spoken_text):
        return False
    near = SentenceState.unfiltered.around(sentence, WIDEST_CONTEXT).filter(SENSITIVE)
    return passages_of(near, sensitive=False).are_in(written, sentence.spoken_text)
