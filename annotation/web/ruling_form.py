"""What a ruling's form holds beside the answer: the reason, and a gold sentence's explanation."""

from collections.abc import Sequence
from typing import Any

from annotation.reviewing import adjudication
from annotation.reviewing.explanations import Explanation
from annotation.reviewing.reviews import Ticket
from annotation.web import answer_forms
from corpus.accounts.access import ProjectRequest
from corpus.text.records import Answer


def rule(request: ProjectRequest, ticket: Ticket, answer: Answer, alternative_ids: Sequence[int] | None = None) -> None:
    adjudication.rule(
        request.project,
        request.user,
        ticket,
        answer,
        reason=request.POST.get("why", ""),
        seconds=answer_forms.posted_seconds(request),
        alternative_ids=alternative_ids,
        gold_explanation=_posted_explanation(request),
    )


def notes_context(request: ProjectRequest, stored_explanation: str) -> dict[str, Any]:
    """What templates/review/ruling_notes.html needs. For seniors only, since the explanation gives gold away."""
    return {"stored_explanation": stored_explanation, "edited_explanation": _edited_explanation(request)}


def _edited_explanation(request: ProjectRequest) -> Explanation | None:
    """None if the field was left alone, or the form had none."""
    text = request.POST.get("gold_explanation", "")
    shown = request.POST.get("shown_explanation", "")
    # A browser drops line breaks from a text field, and keeps them in a hidden one.
    if "".join(text.split()) == "".join(shown.split()):
        return None
    return Explanation(text, shown_text=shown)


def _posted_explanation(request: ProjectRequest) -> Explanation | None:
    """None unless the senior has changed or confirmed the explanation."""
    if edited := _edited_explanation(request):
        return edited
    if "explanation_holds" in request.POST:
        shown = request.POST.get("shown_explanation", "")
        return Explanation(shown, shown_text=shown)
    return None
