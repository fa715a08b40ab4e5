"""The answer form that the editor and the ruling share."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from django.http import Http404
from django.utils.crypto import salted_hmac

from annotation import gate
from annotation.models import Exclusion, Flag, SentenceState
from annotation.repairing import repairs
from annotation.reviewing.reviews import Ticket
from annotation.text import checks, edits
from corpus.accounts.access import ProjectRequest
from corpus.base.errors import Conflict, Withheld
from corpus.base.i18n import _
from corpus.text.context import Context
from corpus.text.records import MAX_SENTENCE, Answer, AppliedLabel
from corpus.text.schemes import Scheme

POSTED_LABEL = re.compile(r"(.*?)(?::(\d{1,9}):(\d{1,9}))?", re.DOTALL)
LABEL_ID = re.compile(r"(?<!\S)([\w-]+):(\d{1,18})")
LONGEST_SITTING = 3600


def state_or_404(request: ProjectRequest, pk: int) -> SentenceState:
    """Raises Withheld for one that this person may not read."""
    return gate.opened(request.project, request.user, request.role, pk)


def state_or_conflict(request: ProjectRequest, pk: int) -> SentenceState:
    """For a post, which is told why its sentence has gone."""
    if why := why_gone(request, pk):
        raise Conflict(why)
    return state_or_404(request, pk)


def why_gone(request: ProjectRequest, pk: int) -> str:
    """What to tell someone who posts for a sentence that they can no longer open; empty if they can. What they typed
    for one that a repair has replaced is handed back."""
    try:
        state_or_404(request, pk)
    except Withheld as reason:
        return _("{reason} Your answer was not saved.", reason=reason)
    except Http404:
        if not repairs.is_replaced(request.project, pk):
            return _("This sentence has been erased, so your answer was not saved.")
        typed = [text for name in ("written_text", "why", "comment") if (text := request.POST.get(name, "").strip())]
        if not typed or request.POST.get("action") == "exclude":
            return _("This sentence has been replaced meanwhile, so that was not done.")
        replaced = _("This sentence has been replaced, so your answer was not saved.")
        return _("{reason} You wrote: {text}", reason=replaced, text=" · ".join(typed)[:MAX_SENTENCE])
    return ""


def shelf(request: ProjectRequest) -> str:
    """Names this person's unsaved text in the browser's storage, apart from other people's and other sites'."""
    return salted_hmac("shelf", f"{request.project.pk}:{request.user.pk}").hexdigest()[:16]


def label_value(applied: AppliedLabel) -> str:
    return applied.code if applied.start is None else f"{applied.code}:{applied.start}:{applied.end}"


def label_ids(scheme: Scheme) -> str:
    """A form carries this, so that its codes can still be read after a label is changed or merged."""
    return " ".join(f"{label.code}:{label.id}" for label in scheme.labels)


def _current_codes(request: ProjectRequest) -> dict[str, str]:
    """For each code on the page that was posted, the code that its label has now."""
    labels, pairs = request.project.scheme.by_id, LABEL_ID.findall(request.POST.get("label_ids", ""))
    return {code: labels[int(pk)].code for code, pk in pairs if int(pk) in labels}


def posted_answer(request: ProjectRequest) -> Answer:
    """A label is posted as its code, a span as code:start:end, and a note under note: and that value."""
    codes = _current_codes(request)
    notes: dict[AppliedLabel, list[str]] = {}
    for found in filter(None, map(POSTED_LABEL.fullmatch, request.POST.getlist("label"))):
        start, end = (int(found[2]), int(found[3])) if found[2] else (None, None)
        applied = AppliedLabel(codes.get(found[1], found[1]), start, end)
        notes.setdefault(applied, []).append(request.POST.get(f"note:{found[0]}", ""))
    labels = (replace(applied, note="; ".join(dict.fromkeys(filter(None, own)))) for applied, own in notes.items())
    return Answer(request.POST.get("written_text", "").replace("\r\n", "\n"), tuple(labels))


def posted_seconds(request: ProjectRequest) -> float | None:
    try:
        seconds = float(request.POST.get("seconds", ""))
    except ValueError:
        return None
    return round(min(seconds, LONGEST_SITTING), 1) if math.isfinite(seconds) and seconds >= 0 else None


def _in_posted_codes(request: ProjectRequest, labels: Iterable[AppliedLabel]) -> tuple[AppliedLabel, ...]:
    """The tags as the page that was posted knows them, less those that it has no label for."""
    if not (current := _current_codes(request)):
        return tuple(labels)
    posted = {now: then for then, now in current.items()} | {now: now for then, now in current.items() if then == now}
    return tuple(replace(applied, code=posted[applied.code]) for applied in labels if applied.code in posted)


def inspection(
    request: ProjectRequest, context: Context, answer: Answer, for_open_page: bool = False
) -> dict[str, Any]:
    """What changes as the person types: the checks, and the labels that the edits suggest."""
    project = request.project
    answer = Answer(
        answer.written_text, tuple(applied for applied in answer.labels if applied.code in project.scheme.by_code)
    )
    case = checks.Case(context, answer, project.scheme, project.private_names)
    suggested = edits.suggested_labels(case.edits, case.spoken, project.scheme)
    if for_open_page:
        suggested = _in_posted_codes(request, suggested)
    return {"findings": checks.findings(case), "suggested": json.dumps(list(map(label_value, suggested)))}


def answer_form(
    request: ProjectRequest, state: SentenceState, ticket: Ticket, answer: Answer, draft: Answer | None
) -> dict[str, Any]:
    """What templates/review/answer.html needs."""
    project, spoken, document = request.project, state.sentence.spoken_text, state.sentence.document
    context = gate.context_for(project, request.user, state)
    return inspection(request, context, answer) | {
        "state": state,
        "sentence": state.sentence,
        "context": context,
        "scheme": gate.scheme(project),
        "may_hear": bool(document.media) and gate.may_hear(project, request.role, document),
        "draft_failure": gate.remark(project, state.draft_failure, spoken),
        "answer": answer,
        "reasons": Exclusion.Reason.choices,
        "flag_reasons": Flag.Reason.choices,
        "shelf": shelf(request),
        "label_ids": label_ids(project.scheme),
        "retired": [label for label in request.project.scheme.labels if label.retired],
        "chosen": {applied.code for applied in answer.labels},
        "form_data": json.dumps(
            {
                "spoken": spoken,
                "words": edits.words(spoken),
                "answer": plain(answer),
                "draft": draft and plain(draft),
                "replaces": ticket.parent_id,
                "codes": {pk: label.code for pk, label in project.scheme.by_id.items()},
            },
            ensure_ascii=False,
        ),
    }


def as_json(answer: Answer) -> str:
    return json.dumps(plain(answer), ensure_ascii=False)


def plain(answer: Answer) -> dict[str, Any]:
    return {"text": answer.written_text, "tags": [[label_value(applied), applied.note] for applied in answer.labels]}
