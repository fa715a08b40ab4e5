"""The rows of the dump: each sentence with its draft, its final, and who made them."""

from collections.abc import Iterator
from typing import Any

from annotation import gate
from annotation.answers import answer_of
from annotation.models import Annotation, SentenceState
from annotation.sentences import alternatives
from corpus.base.batches import BATCH_SIZE
from corpus.models import Project, User
from corpus.text.records import Answer, AppliedLabel
from corpus.text.schemes import Scheme


def rows(project: Project, reader: User | None = None) -> Iterator[dict[str, Any]]:
    """A `reader` at a page may be asked to review, so the drafts of blind runs stay hidden from them."""
    gate.reload_stamps(project)
    if reader:
        gate.note_drafts_seen(reader, gate.sentences(project))
    states = (
        gate.sentences(project)
        .select_related("sentence__document", "exclusion", "draft", "final__author", "final__shown_draft", "settlement")
        .prefetch_related("draft__labels", "final__labels", "final__alerts")
    )
    for state in states.in_order().iterator(BATCH_SIZE):
        sentence = state.sentence
        spoken = sentence.spoken_text
        draft = None if reader and not gate.sees_draft(state) else state.draft
        yield {
            "document": sentence.document.name,
            "position": sentence.position,
            "id": sentence.imported_fields.get("id"),
            "speaker": sentence.speaker,
            "role": sentence.role or None,
            "role_guessed": bool(sentence.guess),
            "start_ms": sentence.start_ms,
            "end_ms": sentence.end_ms,
            "spoken_text": spoken,
            "status": state.status,
            "side": sentence.split or None,
            "draft": _answer(project, draft, spoken) | _origin(draft) if draft else None,
            "draft_failure": gate.remark(project, state.draft_failure, spoken) or None,
            "final": _final(project, state, state.final) if state.final else None,
            "excluded": state.exclusion.reason if state.exclusion else None,
            "extra": gate.columns(project, sentence.imported_fields.get("extra", {}), sentence.document_id, spoken),
        }


def answer_fields(answer: Answer, scheme: Scheme) -> dict[str, Any]:
    return {
        "written_text": answer.written_text,
        "error_type": scheme.error_type(answer.labels),
        "spans": [_label_fields(label) for label in answer.labels if label.start is not None],
        "notes": [_label_fields(label) | {"note": label.note} for label in answer.labels if label.note],
        "labelled": answer.labelled,
    }


def _label_fields(label: AppliedLabel) -> dict[str, Any]:
    return {"label": label.code, "start": label.start, "end": label.end}


def _answer(project: Project, annotation: Annotation, spoken: str) -> dict[str, Any]:
    answer = gate.answer(project, answer_of(annotation, project.scheme), spoken)
    return answer_fields(answer, project.scheme)


def _origin(draft: Annotation) -> dict[str, Any]:
    return {
        "drafter": draft.drafter or None,
        "model": draft.model or None,
        "prompt_version": draft.prompt_version,
        "context_cut": draft.context_cut,
        "file": draft.file_name or None,
    }


def _final(project: Project, state: SentenceState, final: Annotation) -> dict[str, Any]:
    others = alternatives.of_final(final)
    return _answer(project, final, state.sentence.spoken_text) | {
        "references": list(dict.fromkeys((final.written_text, *others))),
        "kind": final.kind,
        "settled_by_rule": state.settlement is not None and state.settlement.chosen_id == final.judged_id,
        "in_bulk": final.in_bulk,
        "author": final.author.username if final.author else None,
        "file": final.file_name or None,
        "began_from": _origin(final.shown_draft) if final.shown_draft else None,
        "outcome": final.outcome or None,
        "seconds": final.seconds,
        "guideline_version": final.guideline_version,
        "checks": [
            {"kind": alert.kind, "spoken": alert.spoken, "written": alert.written} for alert in final.alerts.all()
        ],
        "saved_at": final.created_at.isoformat(timespec="seconds"),
    }
