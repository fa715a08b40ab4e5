"""The template context of the answer form, which the editor, the second round, practice and rulings share."""

import json
from collections import defaultdict
from typing import Any

from annotation import gate
from annotation.models import Flag, SentenceState
from annotation.reviewing.exclusions import REASONS_BY_HAND
from annotation.reviewing.reviews import Ticket
from annotation.sentences import suggesters
from annotation.text import checks, edits
from annotation.text.live_diff import live_diff
from annotation.text.people import people_in
from annotation.web import answer_forms, looks, recordings, unsaved_work
from corpus import sound
from corpus.accounts.access import ProjectRequest
from corpus.models import Project
from corpus.projects.label_names import label_name
from corpus.text.context import Context
from corpus.text.glossary import Term
from corpus.text.records import Answer


def inspection(
    request: ProjectRequest, context: Context, answer: Answer, for_open_page: bool = False
) -> dict[str, Any]:
    """What changes as the person types: the checks, and the labels that the edits suggest."""
    project = request.project
    known_labels = tuple(label for label in answer.labels if label.code in project.scheme.by_code)
    known_answer = Answer(answer.written_text, known_labels)
    case = checks.Case(context, known_answer, project.scheme, project.private_names, label_name, gate.glossary(project))
    return {"alerts": checks.alerts_for(case)} | _suggestions(request, case, for_open_page)


def diff_json(spoken: str, written: str) -> str:
    return json.dumps(live_diff(spoken, written), ensure_ascii=False, separators=(",", ":"))


def _suggestions(request: ProjectRequest, case: checks.Case, for_open_page: bool) -> dict[str, str]:
    """The labels' values, and for each its edits, as static/chengwen/suggestions.js reads them."""
    places = {edit: place for place, edit in enumerate(case.edits)}
    edits_by_value = {}
    for suggestion in suggesters.of(request.project).suggestions(case.edits, case.spoken):
        labels = answer_forms.in_posted_codes(request, [suggestion.label]) if for_open_page else [suggestion.label]
        for value in map(answer_forms.label_value, labels):
            edits_by_value[value] = [(places[edit], edit.old, edit.new) for edit in suggestion.edits]
    return {
        "suggested": json.dumps(list(edits_by_value)),
        "suggested_by": json.dumps(edits_by_value, ensure_ascii=False),
    }


def for_form(
    request: ProjectRequest, state: SentenceState, ticket: Ticket, answer: Answer, draft: Answer | None
) -> dict[str, Any]:
    """What templates/review/answer.html needs."""
    project = request.project
    spoken = state.sentence.spoken_text
    document = state.sentence.document
    context = gate.context_for(project, request.user, state)
    script_data = {
        "spoken": spoken,
        "words": edits.words(spoken),
        "answer": unsaved_work.answer_data(answer),
        "draft": unsaved_work.answer_data(draft) if draft else None,
        "replaces": ticket.parent_id,
        "codes": {pk: label.code for pk, label in project.scheme.by_id.items()},
    }
    return inspection(request, context, answer) | {
        "state": state,
        "sentence": state.sentence,
        "context": context,
        "scheme": gate.scheme(project),
        "may_hear": bool(document.media) and gate.may_hear(project, request.role, document),
        "recording_version": recordings.version_of(document.media),
        "has_waveform": sound.can_decode,
        "draft_failure": gate.remark(project, state.draft_failure, spoken),
        "answer": answer,
        "can_reset": draft is not None,
        "live_diff": diff_json(spoken, answer.written_text),
        "people": people_in(context, project.private_names),
        "speaker_looks": looks.speaker_looks(project, state.sentence, context),
        "glossary_terms": _glossary_terms(project, spoken),
        "reasons": tuple(REASONS_BY_HAND),
        "flag_reasons": Flag.Reason,
        "storage_prefix": unsaved_work.storage_prefix(request),
        "label_ids": answer_forms.label_ids(project.scheme),
        "chosen": frozenset(label.code for label in answer.labels),
        "initial_data": json.dumps(script_data, ensure_ascii=False),
    }


def _glossary_terms(project: Project, spoken: str) -> list[tuple[Term, str]]:
    """Each term in the sentence, with its spans as JSON."""
    spans = defaultdict(list)
    for occurrence in gate.glossary(project).occurrences(spoken):
        spans[occurrence.term].append(occurrence.span)
    return [(term, json.dumps(term_spans)) for term, term_spans in spans.items()]
