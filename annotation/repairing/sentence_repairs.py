"""The repairs that a reviewer makes on one sentence: correcting it, splitting it, and merging it with a neighbour."""

from dataclasses import replace

from django.db import transaction

from annotation.models import SentenceState
from annotation.repairing import effects, repairs
from annotation.repairing.changes import Change, as_edited
from annotation.reviewing import admission
from corpus.accounts.access import has_role
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Document, Project, Role, Sentence, User
from corpus.text.edited_sentences import EditedSentence
from corpus.text.records import MAX_NAME, clean_form_text

MOST_PARTS = 20


def correct_or_split(project: Project, user: User, sentence_id: int, text: str, speaker: str) -> Sentence:
    """Each line of the text becomes a sentence. Returns the first."""
    admission.require(project, user)
    with transaction.atomic():
        document, states, index = _lock(project, sentence_id)
        sentence = states[index].sentence
        new = tuple(_edited(sentence, line, speaker) for line in new_texts(sentence, text))
        first, *_rest = repairs.apply(project, user, document, [Change((sentence_id,), new)]).sentences
        return first


def merge(
    project: Project, user: User, sentence_id: int, with_next: bool, text: str | None = None, speaker: str | None = None
) -> Sentence:
    """`text` and `speaker` correct this sentence in the same repair."""
    admission.require(project, user)
    with transaction.atomic():
        document, states, index = _lock(project, sentence_id)
        other_index = index + 1 if with_next else index - 1
        if document.standalone or not 0 <= other_index < len(states):
            raise Refusal(_("There is no sentence on that side to merge with."))
        sentence = states[index].sentence
        other = states[other_index].sentence
        text, *more_lines = [sentence.spoken_text] if text is None else new_texts(sentence, text)
        if more_lines:
            raise Refusal(_("A sentence cannot be split and merged at once. Remove the line break, or press Repair."))
        if speaker is None:
            speaker = sentence.speaker
        elif speaker != sentence.speaker:
            speaker = clean_form_text(speaker, MAX_NAME)
        if speaker != other.speaker:
            raise Refusal(_("The two sentences have different speakers. Change the speaker first."))
        if effects.reviewed_by_others(user, [sentence.pk, other.pk]) and not has_role(user, project, Role.SENIOR):
            raise Refusal(_("Someone else has reviewed one of the two, so only a senior can merge them. Use Discuss."))
        joined = _joined(text, other.spoken_text) if with_next else _joined(other.spoken_text, text)
        old_ids = (sentence.pk, other.pk) if with_next else (other.pk, sentence.pk)
        edited = _edited(sentence, joined, speaker)
        new = replace(edited, fixes=edited.fixes + as_edited(other).fixes)
        (merged,) = repairs.apply(project, user, document, [Change(old_ids, (new,))]).sentences
        return merged


def _edited(sentence: Sentence, text: str, speaker: str) -> EditedSentence:
    """A speaker whom a person has named is no guess."""
    edited = replace(as_edited(sentence), text=text)
    if speaker.strip() == sentence.speaker:
        return edited
    return replace(edited, speaker=speaker, guess="")


def _joined(head: str, tail: str) -> str:
    if head.endswith("。"):
        head = head.removesuffix("。") + "，"
    space = " " if head[-1].isascii() and tail[0].isascii() else ""
    return head + space + tail


def new_texts(sentence: Sentence, text: str) -> list[str]:
    """The sentences that this text would make of it."""
    return [sentence.spoken_text] if _is_unchanged(sentence, text) else _lines(text)


def _is_unchanged(sentence: Sentence, text: str) -> bool:
    return clean_form_text(text) == sentence.spoken_text.strip()


def _lines(text: str) -> list[str]:
    lines = [line.strip() for line in clean_form_text(text).split("\n") if line.strip()]
    if not 0 < len(lines) <= MOST_PARTS:
        raise Refusal(_("Give 1 to {limit} lines. To drop the sentence, exclude it instead.", limit=MOST_PARTS))
    return lines


def _lock(project: Project, sentence_id: int) -> tuple[Document, list[SentenceState], int]:
    """The sentence's document, all its states in order, and the index of this sentence's among them."""
    document = Document.objects.get(project=project, sentences=sentence_id)
    states = repairs.lock(project, document)
    for index, state in enumerate(states):
        if state.pk == sentence_id:
            return document, states, index
    raise Conflict(_("This sentence has been replaced meanwhile."))
