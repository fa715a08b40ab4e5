"""Each sentence with its draft, its final, and who made them."""

from collections.abc import Iterator
from typing import Any

from annotation.answers import answer_of
from annotation.models import Annotation, SentenceState
from annotation.visibility import sees_draft
from corpus.batches import BATCH_SIZE
from corpus.models import Project
from corpus.records import Answer
from corpus.schemes import Scheme


def rows(project: Project, on_a_page: bool = False) -> Iterator[dict[str, Any]]:
    """A page may go to someone who will review, so there the drafts of blind runs stay hidden."""
    states = (
        SentenceState.objects.of(project)
        .usable()
        .select_related("sentence__document", "exclusion", "draft", "final__author", "final__shown_draft")
        .prefetch_related("draft__marks", "final__marks", "final__alerts")
    )
    for state in states.in_order().iterator(BATCH_SIZE):
        if state.sensitive:
            continue
        sentence = state.sentence
        if on_a_page and not sees_draft(state):
            state.draft = None
        yield {
            "document": sentence.document.name,
            "position": sentence.position,
            "id": sentence.given.get("id"),
            "speaker": sentence.speaker,
            "start_ms": sentence.start_ms,
            "end_ms": sentence.end_ms,
            "spoken_text": sentence.spoken_text,
            "status": state.status,
            "side": sentence.side or None,
            "draft": state.draft and _answer(state.draft, project.scheme) | _origin(state.draft),
            "draft_failure": state.draft_failure or None,
            "final": state.final and _final(state.final, project.scheme),
            "excluded": state.exclusion and state.exclusion.reason,
            "extra": sentence.given.get("extra", {}),
        }


def answer_fields(answer: Answer, scheme: Scheme) -> dict[str, Any]:
    return {
        "written_text": answer.written_text,
        "error_type": scheme.error_type(answer.tags),
        "spans": [
            {"label": tag.code, "start": tag.start, "end": tag.end} for tag in answer.tags if tag.start is not None
        ],
        "notes": [{"label": t.code, "start": t.start, "end": t.end, "note": t.note} for t in answer.tags if t.note],
        "labelled": answer.labelled,
    }


def _answer(annotation: Annotation, scheme: Scheme) -> dict[str, Any]:
    return answer_fields(answer_of(annotation, scheme), scheme)


def _origin(row: Annotation) -> dict[str, Any]:
    return {
        "drafter": row.drafter or None,
        "model": row.model or None,
        "prompt_version": row.prompt_version,
        "context_cut": row.context_cut,
        "file": row.file_name or None,
    }


def _final(final: Annotation, scheme: Scheme) -> dict[str, Any]:
    return _answer(final, scheme) | {
        "kind": final.kind,
        "author": final.author and final.author.username,
        "file": final.file_name or None,
        "began_from": final.shown_draft and _origin(final.shown_draft),
        "outcome": final.outcome or None,
        "seconds": final.seconds,
        "guideline_version": final.guideline_version,
        "checks": [{"kind": a.kind, "spoken": a.spoken, "written": a.written} for a in final.alerts.all()],
        "saved_at": final.created_at.isoformat(timespec="seconds"),
    }
