"""The repair panel, and what becomes of the unsaved answer beside it."""

from dataclasses import dataclass, replace
from typing import Any

from annotation import answers, gate
from annotation.models import SentenceState
from annotation.repairing import lineage, sentence_repairs
from annotation.reviewing import open_sentence, queue
from annotation.text.carry_answers import carried
from annotation.web import answer_forms, unsaved_work
from corpus.accounts.access import ProjectRequest
from corpus.base.i18n import _
from corpus.models import Sentence
from corpus.text.records import MAX_SENTENCE, Answer, clean_form_text

ACTIONS = ("repair", "merge-previous", "merge-next")


@dataclass(frozen=True, slots=True)
class EditorRepair:
    message: str
    sentence_id: int  # the editor stays on this one
    unsaved_copies: list[dict[str, Any]]  # one for each sentence that the repair made


def repair(request: ProjectRequest, sentence: Sentence) -> Sentence:
    """Carries out templates/review/repair.html, and returns the sentence that now stands in this one's place."""
    action = request.POST["action"]
    text = request.POST.get("spoken_text", sentence.spoken_text)
    speaker = request.POST.get("speaker", sentence.speaker)
    if speaker == request.POST.get("shown_speaker"):
        speaker = sentence.speaker  # a field that was left alone does not undo a colleague's change
    if action == "repair":
        return sentence_repairs.correct_or_split(request.project, request.user, sentence.pk, text, speaker)
    return sentence_repairs.merge(request.project, request.user, sentence.pk, action == "merge-next", text, speaker)


def outcome(old: Sentence, first: Sentence) -> str:
    if first.pk != old.pk:
        return lineage.outcome(first.pk)
    return _("Nothing was changed") if first.speaker == old.speaker else _("Repaired")


def repair_in_editor(request: ProjectRequest, pk: int, typed: Answer) -> EditorRepair:
    """Repairs the sentence, and cuts the unsaved answer to fit the sentences that this makes."""
    state = answer_forms.state_or_conflict(request, pk)
    old = state.sentence
    texts = sentence_repairs.new_texts(old, request.POST.get("spoken_text", old.spoken_text))
    typed = replace(typed, written_text=clean_form_text(typed.written_text))
    start = replace(_opened(request, state).start, labelled=True)
    is_edited = bool(typed.written_text) and not answers.identical(typed, start)
    sources = [(old.spoken_text, typed if typed.written_text else start)]
    if request.POST["action"] == "merge-previous":
        sources = _neighbour_source(request, old, old.position - 1) + sources
    elif request.POST["action"] == "merge-next":
        sources = sources + _neighbour_source(request, old, old.position + 1)

    first = repair(request, old)
    comment_fields = _comment_fields(request)
    copies = []
    if is_edited or comment_fields:
        parts = carried(sources, texts if len(texts) > 1 else [first.spoken_text])
        for position, part in enumerate(parts, first.position):
            if new_state := _state_at(request, first, position):
                fields = comment_fields if new_state.pk == first.pk else {}
                copies.append(_unsaved_copy(request, new_state, part, fields))
    return EditorRepair(outcome(old, first), first.pk, copies)


def after_typo(request: ProjectRequest, pk: int, typed: Answer) -> tuple[SentenceState, list[dict[str, Any]]] | None:
    """For an answer that came after someone had fixed a typo: the corrected sentence, and the answer as unsaved work
    for it. Only the editor's script can take that up."""
    is_answer = request.POST.get("action", "save") in ("save", "flag") and len(typed.written_text) <= MAX_SENTENCE
    if not is_answer or not request.htmx:
        return None
    if not (corrected := lineage.carried_past_typo(request.project, pk, typed)):
        return None
    successor, answer = corrected
    return successor, [_unsaved_copy(request, successor, answer, _comment_fields(request))]


def _comment_fields(request: ProjectRequest) -> dict[str, str]:
    if not (comment := request.POST.get("comment")):
        return {}
    return {"comment": comment, "flag_reason": request.POST.get("flag_reason", "")}


def _opened(request: ProjectRequest, state: SentenceState) -> open_sentence.OpenedSentence:
    return open_sentence.opened(request.project, request.user, queue.ReviewTask(state, None))


def _state_at(request: ProjectRequest, beside: Sentence, position: int) -> SentenceState | None:
    in_document = gate.sentences(request.project).filter(sentence__document=beside.document_id)
    return in_document.filter(sentence__position=position).select_related("sentence__document").first()


def _neighbour_source(request: ProjectRequest, beside: Sentence, position: int) -> list[tuple[str, Answer]]:
    """The neighbour's text with its final, or else with what this person would start from. Empty if there is none."""
    if not (state := _state_at(request, beside, position)):
        return []
    opened = _opened(request, state)
    finals = (answer for row, answer in opened.history if row.pk == state.final_id and state.wanted == 1)
    return [(state.sentence.spoken_text, next(finals, opened.start))]


def _unsaved_copy(
    request: ProjectRequest, state: SentenceState, answer: Answer, fields: dict[str, str]
) -> dict[str, Any]:
    return unsaved_work.editor_copy(request, state, answer, fields, replaces=_opened(request, state).ticket.parent_id)
