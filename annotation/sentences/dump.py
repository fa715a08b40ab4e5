"""Each sentence with its draft, its final, and who made them."""

from collections.abc import Iterator
from typing import Any

from annotation import gate
from annotation.answers import answer_of
from annotation.models import Annotation
from corpus.base.batches import BATCH_SIZE
from corpus.models import Project, User
from corpus.text.records import Answer
from corpus.text.schemes import Scheme


def rows(project: Project, reader: User | None = None) -> Iterator[dict[str, Any]]:
    """A `reader` at a page may be asked to review, so the drafts of blind runs stay hidden from them."""
    gate.stamp(project)
    if reader:
        gate.note_drafts_seen(reader, gate.sentences(project))
    states = (
        gate.sentences(project)
        .select_related("sentence__document", "exclusion", "draft", "final__author", "final__shown_draft")
        .prefetch_related("draft__labels", "final__labels", "final__alerts")
    )
    for state in states.in_order().iterator(BATCH_SIZE):
        sentence, spoken = state.sentence, state.sentence.spoken_text
        if reader and not gate.sees_draft(state):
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
            "side": sentence.split or None,
            "draft": state.draft and _answer(project, state.draft, spoken) | _origin(state.draft),
            "draft_failure": gate.remark(project, state.draft_failure, spoken) or None,
            "final": state.final and _final(project, state.final, spoken),
            "excluded": state.exclusion and state.exclusion.reason,
            "extra": gate.columns(project, sentence.given.get("extra", {}), sentence.document_id, spoken),
        }


def answer_fields(answer: Answer, scheme: Scheme) -> dict[str, Any]:
    return {
        "written_text": answer.written_text,
        "error_type": scheme.error_type(answer.labels),
        "spans": [
            {"label": applied.code, "start": applied.start, "end": applied.end}
            for applied in answer.labels
            if applied.start is not None
        ],
        "notes": [{"label": t.code, "start": t.start, "end": t.end, "note": t.note} for t in answer.labels if t.note],
        "labelled": answer.labelled,
    }


def _answer(project: Project, annotation: Annotation, spoken: str) -> dict[str, Any]:
    return answer_fields(gate.answer(project, answer_of(annotation, project.scheme), spoken), project.scheme)


def _origin(row: Annotation) -> dict[str, Any]:
    return {
        "drafter": row.drafter or None,
        "model": row.model or None,
        "prompt_version": row.prompt_version,
        "context_cut": row.context_cut,
        "file": row.file_name or None,
    }


def _final(project: Project, final: Annotation, spoken: str) -> dict[str, Any]:
    return _answer(project, final, spoken) | {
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
