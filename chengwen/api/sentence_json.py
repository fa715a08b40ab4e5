"""Builds the JSON of sentences from what the gate lets through. Plain dicts keep a page of 500 sentences quick."""

from typing import Any

from annotation import answers, gate
from annotation.answers import Entry
from annotation.models import Annotation, SentenceState
from annotation.reviewing import discussion, feedback, open_sentence, queue
from annotation.sentences import progress
from annotation.web import tickets
from chengwen.api.sentence_serializers import CommentSerializer
from corpus.accounts.access import ProjectRequest
from corpus.models import Project
from corpus.text.context import Context, Neighbour
from corpus.text.records import Answer


def in_list(project: Project, state: SentenceState) -> dict[str, Any]:
    """As SentenceSerializer describes it."""
    draft = _entry(project, state, state.draft) if gate.sees_draft(state) else None
    return _sentence(state, draft, _entry(project, state, state.final))


def opened(request: ProjectRequest, state: SentenceState, task: queue.ReviewTask | None) -> dict[str, Any]:
    """As OpenSentenceSerializer describes it. Without a task, the user may read the sentence but not review it."""
    project, user = request.project, request.user
    opening = open_sentence.opened(project, user, task or queue.ReviewTask(state, None))
    final = next(((row, answer) for row, answer in opening.history if row.pk == state.final_id), None)
    data = _sentence(state, opening.draft, final)
    data["context"] = _context(gate.context_for(project, user, state))
    if gate.why_withheld(state):
        return data | {"history": [], "comments": [], "sent_back_because": None, "answer": None, "ticket": None}
    if state.final_id and gate.is_untried_gold(user, state):  # it must look like any other sentence to review
        data["stage"] = "drafted" if state.draft_id else "undrafted"
    spoken = state.sentence.spoken_text
    sent_back = feedback.why_sent_back(state)
    return data | {
        "history": [
            _annotation((row, answer)) | {"reason": gate.remark(project, row.reason, spoken)}
            for row, answer in opening.history
        ],
        "sent_back_because": gate.remark(project, sent_back.reason, spoken) if sent_back else None,
        "comments": CommentSerializer(discussion.comments_for(project, user, state), many=True).data,
        "answer": _rewrite(opening.start) if task else None,
        "ticket": tickets.sign(request, tickets.REVIEW, opening.ticket) if task else None,
    }


def _entry(project: Project, state: SentenceState, annotation: Annotation | None) -> Entry | None:
    if annotation is None:
        return None
    answer = answers.answer_of(annotation, project.scheme)
    return annotation, gate.answer(project, answer, state.sentence.spoken_text)


def _sentence(state: SentenceState, draft: Entry | None, final: Entry | None) -> dict[str, Any]:
    sentence = state.sentence
    visible = not gate.why_withheld(state)
    return {
        "id": sentence.pk,
        "document": sentence.document_id,
        "document_name": sentence.document.name,
        "position": sentence.position,
        "speaker": sentence.speaker,
        "role": sentence.role or None,
        "role_guessed": bool(sentence.guess),
        "start_ms": sentence.start_ms,
        "end_ms": sentence.end_ms,
        "spoken_text": sentence.spoken_text if visible else None,
        "stage": progress.stage_of(state),
        "draft": _annotation(draft) if draft and visible else None,
        "final": _annotation(final) if final and visible else None,
    }


def _annotation(entry: Entry) -> dict[str, Any]:
    annotation, answer = entry
    return {
        "id": annotation.pk,
        "kind": annotation.kind,
        "in_bulk": annotation.in_bulk,
        "undone": annotation.undone_at is not None,
        **_rewrite(answer),
        "labelled": answer.labelled,
        "author": annotation.author.username if annotation.author else None,
        "drafter": annotation.drafter or None,
        "created_at": annotation.created_at,
    }


def _rewrite(answer: Answer) -> dict[str, Any]:
    labels = [
        {"code": label.code, "start": label.start, "end": label.end, "note": label.note} for label in answer.labels
    ]
    return {"written_text": answer.written_text, "labels": labels}


def _context(context: Context) -> dict[str, Any]:
    return {
        "before": [_neighbour(neighbour) for neighbour in context.before],
        "after": [_neighbour(neighbour) for neighbour in context.after],
        "given": context.imported,
    }


def _neighbour(neighbour: Neighbour) -> dict[str, Any]:
    return {
        "position": neighbour.position,
        "speaker": neighbour.speaker,
        "role": neighbour.role or None,
        "role_guessed": bool(neighbour.guess),
        "text": neighbour.text,
        "rewritten": neighbour.rewritten,
    }
