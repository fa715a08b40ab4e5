"""Reads a post of the answer form: the sentence that it is for, the answer, and the time that it took."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace

from django.http import Http404

from annotation import gate
from annotation.models import SentenceState
from annotation.repairing import lineage
from corpus.accounts.access import ProjectRequest
from corpus.base.errors import Conflict, Withheld
from corpus.base.i18n import _
from corpus.text.records import MAX_SENTENCE, Answer, AppliedLabel
from corpus.text.schemes import Scheme

POSTED_LABEL = re.compile(r"(.*?)(?::(\d{1,9}):(\d{1,9}))?", re.DOTALL)
LABEL_ID = re.compile(r"(?<!\S)([\w-]+):(\d{1,18})")
LONGEST_SITTING = 3600  # seconds
TYPED_FIELDS = ("written_text", "why", "comment", "spoken_text", "explanation", "example_reason", "gold_explanation")


def state_or_404(request: ProjectRequest, pk: int) -> SentenceState:
    """Raises Withheld for one that this person may not read."""
    return gate.opened(request.project, request.user, request.role, pk)


def state_or_conflict(request: ProjectRequest, pk: int) -> SentenceState:
    """For a post, which is told why its sentence has gone."""
    try:
        return state_or_404(request, pk)
    except Withheld as reason:
        raise Conflict(_("{reason} Your answer was not saved.", reason=reason)) from reason
    except Http404 as error:
        if lineage.is_replaced(request.project, pk):
            raise Conflict(replaced_message(request)) from error
        raise Conflict(_("This sentence has been erased, so your answer was not saved.")) from error


def is_pick(action: str) -> bool:
    """Whether a ruling takes one of the versions that the page shows, and not what is in the form."""
    return action == "tie" or action.startswith("pick:")


def replaced_message(request: ProjectRequest) -> str:
    """For a post whose sentence a repair has replaced. It hands back what was typed."""
    action = request.POST.get("action", "")
    names = [name for name in TYPED_FIELDS if not (name == "written_text" and is_pick(action))]
    texts = [request.POST.get(name, "").strip() for name in names]
    typed = " · ".join(text for text in texts if text)
    if not typed or action == "exclude":
        return _("This sentence has been replaced meanwhile, so that was not done.")
    replaced = _("This sentence has been replaced, so your answer was not saved.")
    return _("{reason} You wrote: {text}", reason=replaced, text=typed[:MAX_SENTENCE])


def label_value(label: AppliedLabel) -> str:
    """A label is posted as its code, and a span as code:start:end."""
    return label.code if label.start is None else f"{label.code}:{label.start}:{label.end}"


def label_ids(scheme: Scheme) -> str:
    """A form carries this, so that its codes can still be read after a label is changed or merged."""
    return " ".join(f"{label.code}:{label.id}" for label in scheme.labels)


def _current_codes(request: ProjectRequest) -> dict[str, str]:
    """For each code on the page that was posted, the code that its label has now."""
    labels = request.project.scheme.by_id
    pairs = LABEL_ID.findall(request.POST.get("label_ids", ""))
    return {code: labels[int(pk)].code for code, pk in pairs if int(pk) in labels}


def posted_answer(request: ProjectRequest) -> Answer:
    """A label's note is posted under note: and the label's value. A label that does not fit the scheme is
    left as it is, for validation to refuse."""
    scheme = request.project.scheme
    current_codes = _current_codes(request)
    fitting = []
    others = []
    for value in request.POST.getlist("label"):
        if not (match := POSTED_LABEL.fullmatch(value)):
            continue
        code, start, end = match.groups()
        label = AppliedLabel(current_codes.get(code, code), note=request.POST.get(f"note:{value}", ""))
        if start:
            label = replace(label, start=int(start), end=int(end))
        if label.code in scheme.by_code and (scheme.on_spans or label.start is None):
            fitting.append(label)
        else:
            others.append(label)
    written_text = request.POST.get("written_text", "").replace("\r\n", "\n")
    return Answer(written_text, (*scheme.tidy(fitting), *others))


def posted_seconds(request: ProjectRequest) -> float | None:
    try:
        seconds = float(request.POST.get("seconds", ""))
    except ValueError:
        return None
    if not math.isfinite(seconds) or seconds < 0:
        return None
    return round(min(seconds, LONGEST_SITTING), 1)


def in_posted_codes(request: ProjectRequest, labels: Iterable[AppliedLabel]) -> tuple[AppliedLabel, ...]:
    """The labels under the codes that the posting page knows, less those that it does not have."""
    if not (current_codes := _current_codes(request)):
        return tuple(labels)
    posted_codes = {current: posted for posted, current in current_codes.items()}
    # Of two labels that have been merged, the one that remains stands for both.
    posted_codes |= {current: posted for posted, current in current_codes.items() if posted == current}
    return tuple(replace(label, code=posted_codes[label.code]) for label in labels if label.code in posted_codes)


def excludes_as_sensitive(request: ProjectRequest) -> bool:
    action = request.POST.get("action")
    return action == "sensitive" or (action == "exclude" and gate.is_sensitive(request.POST.get("reason")))
