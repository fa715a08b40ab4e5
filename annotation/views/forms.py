"""The answer form that the editor and the ruling share."""

import math
import re
from dataclasses import astuple
from typing import Any

from django.core import signing
from django.core.exceptions import PermissionDenied

from annotation.models import Exclusion, SentenceState
from annotation.reviews import Screen
from corpus.access import ProjectRequest
from corpus.records import Answer, Tag
from corpus.schemes import Scheme

TAG = re.compile(r"(.*?)(?::(\d{1,9}):(\d{1,9}))?", re.DOTALL)
LONGEST_SITTING = 3600


def _signer(request: ProjectRequest, purpose: str) -> signing.Signer:
    return signing.Signer(salt=f"{purpose}:{request.project.pk}:{request.user.pk}")


def ticket_for(request: ProjectRequest, purpose: str, screen: Screen) -> str:
    """Proof of what was shown, and to whom: a save can land on no other sentence, under no other name."""
    return _signer(request, purpose).sign_object(astuple(screen))


def posted_screen(request: ProjectRequest, purpose: str) -> Screen:
    try:
        return Screen(*_signer(request, purpose).unsign_object(request.POST.get("ticket", "")))
    except signing.BadSignature as error:
        raise PermissionDenied from error


def posted_answer(request: ProjectRequest) -> Answer:
    """A label is posted as its code, and a span as code:start:end."""
    found = filter(None, map(TAG.fullmatch, request.POST.getlist("label")))
    tags = (Tag(tag[1], int(tag[2]), int(tag[3])) if tag[2] else Tag(tag[1]) for tag in found)
    return Answer(request.POST.get("written_text", ""), tuple(tags))


def posted_seconds(request: ProjectRequest) -> float | None:
    try:
        seconds = float(request.POST.get("seconds", ""))
    except ValueError:
        return None
    return round(min(seconds, LONGEST_SITTING), 1) if math.isfinite(seconds) and seconds >= 0 else None


def answer_form(state: SentenceState, answer: Answer, scheme: Scheme) -> dict[str, Any]:
    """What templates/review/answer.html needs."""
    return {
        "state": state,
        "sentence": state.sentence,
        "scheme": scheme,
        "answer": answer,
        "chosen": {tag.code for tag in answer.tags},
        "reasons": Exclusion.Reason.choices,
    }
