"""The repair panel, and what becomes of the unsaved answer beside it."""

from dataclasses import replace
from typing import Any

from django.urls import reverse

from annotation import answers, gate
from annotation.models import SentenceState
from annotation.repairing import repairs
from annotation.reviewing import open_sentence, queue
from annotation.text.carry_answers import carried
from annotation.web import answer_forms
from corpus.accounts.access import ProjectRequest
from corpus.base.i18n import _
from corpus.models import Sentence
from corpus.text.records import MAX_SENTENCE, Answer, typed_text

ACTIONS = ("repair", "merge-previous", "merge-next")


def repair(request: ProjectRequest, pk: int) -> Sentence:
    """Carries out templates/review/repair.html, and returns the sentence that now stands in this one's place."""
    project, user, action = request.project, request.user, request.POST["action"]
    sentence = answer_forms.state_or_conflict(request, pk).sentence
    text, speaker = _posted(request, sentence)
    if action == "repair":
        return repairs.correct(project, user, pk, text, speaker)
    return repairs.merge(project, user, pk, action == "merge-next", text, speaker)


def outcome(old: Sentence, first: Sentence) -> str:
    if first.pk != old.pk:
        return repairs.outcome(first.pk)
    return _("Nothing was changed") if first.speaker == old.speaker else _("Repaired")


def repair_in_editor(request: ProjectRequest, pk: int, typed: Answer) -> tuple[str, int, list[dict[str, Any]]]:
    """What was done in words, the sentence to stay on, and the unsaved work for each sentence that was made."""
    state, action = answer_forms.state_or_conflict(request, pk), request.POST["action"]
    old = state.sentence
    text, _speaker = _posted(request, old)
    texts = repairs.new_texts(old, text)
    typed = replace(typed, written_text=typed_text(typed.written_text))
    start = replace(_opening(request, state).start, labelled=True)
    is_unsaved = bool(typed.written_text) and not answers.identical(typed, start)
    sources = [(old.spoken_text, typed if typed.written_text else start)]
    if action == "merge-previous":
        sources = [*_answers_at(request, old, old.position - 1), *sources]
    elif action == "merge-next":
        sources = [*sources, *_answers_at(request, old, old.position + 1)]

    first = repair(request, pk)
    done = outcome(old, first)
    fields = _comment_fields(request)
    if not (is_unsaved or fields):
        return done, first.pk, []
    parts = carried(sources, texts if len(texts) > 1 else [first.spoken_text])
    copies = [
        _browser_copy(request, heir, part, fields if heir.pk == first.pk else {})
        for position, part in enumerate(parts, first.position)
        if (heir := _state_at(request, first, position))
    ]
    return done, first.pk, copies


def after_slip(request: ProjectRequest, pk: int, typed: Answer) -> tuple[SentenceState, list[dict[str, Any]]] | None:
    """For an answer that came after someone had fixed a slip: the corrected sentence, and the answer as unsaved work
    for it. Only the editor's script can take that up."""
    is_answer = request.POST.get("action", "save") in ("save", "flag") and len(typed.written_text) <= MAX_SENTENCE
    if not is_answer or "HX-Request" not in request.headers:
        return None
    if not (found := repairs.carried_past_slip(request.project, pk, typed)):
        return None
    heir, answer = found
    return heir, [_browser_copy(request, heir, answer, _comment_fields(request))]


def _comment_fields(request: ProjectRequest) -> dict[str, str]:
    return {name: request.POST.get(name, "") for name in ("comment", "flag_reason") if request.POST.get("comment")}


def _posted(request: ProjectRequest, sentence: Sentence) -> tuple[str, str]:
    """The text and the speaker. A speaker that was left alone does not undo a colleague's change of it."""
    speaker = request.POST.get("speaker", sentence.speaker)
    if speaker == request.POST.get("shown_speaker"):
        speaker = sentence.speaker
    return request.POST.get("spoken_text", sentence.spoken_text), speaker


def _opening(request: ProjectRequest, state: SentenceState) -> open_sentence.OpenedSentence:
    return open_sentence.opened(request.project, request.user, queue.Task(state, None))


def _state_at(request: ProjectRequest, beside: Sentence, position: int) -> SentenceState | None:
    in_document = gate.sentences(request.project).filter(sentence__document=beside.document_id)
    return in_document.filter(sentence__position=position).select_related("sentence__document").first()


def _answers_at(request: ProjectRequest, beside: Sentence, position: int) -> list[tuple[str, Answer]]:
    """The neighbour's text with its final, or else with what this person would start from. Empty if there is none."""
    if not (state := _state_at(request, beside, position)):
        return []
    opening = _opening(request, state)
    finals = (answer for row, answer in opening.history if row.pk == state.final_id and state.wanted == 1)
    return [(state.sentence.spoken_text, next(finals, opening.start))]


def _browser_copy(
    request: ProjectRequest, state: SentenceState, answer: Answer, fields: dict[str, str]
) -> dict[str, Any]:
    """Unsaved work as static/chengwen/keep.js stores it."""
    return {
        "name": f"{answer_forms.shelf(request)}:review:{state.pk}",
        "content": answer_forms.plain(answer) | {"fields": fields},
        "place": f"{state.sentence.document.name} · {state.sentence.position}",
        "address": reverse("revisit", args=[request.project.name, state.pk]),
        "replaces": _opening(request, state).ticket.parent_id,
        "labelIds": answer_forms.label_ids(request.project.scheme),
    }
