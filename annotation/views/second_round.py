"""The second round's page."""

from typing import Any

from django.http import HttpResponse

from annotation import answers
from annotation.models import SentenceState
from annotation.reviewing import queue
from annotation.reviewing.reviews import Ticket
from annotation.reviewing.second_round import save
from annotation.sentences import states
from annotation.web import answer_forms, cards, tickets
from corpus.accounts.access import ProjectRequest
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.text.records import Answer

PAGE = "check"  # the name of its URL and its template, and the purpose of its tickets


@cards.view(PAGE, Role.REVIEWER)
def second_round(request: ProjectRequest) -> HttpResponse:
    message = ""
    if request.method == "POST":
        ticket = tickets.read(request, PAGE)
        typed = answer_forms.posted_answer(request)
        try:
            message = _save_or_skip(request, ticket, typed)
        except Refusal as refusal:
            return cards.refused(_refused_page(request, ticket, typed, refusal), refusal)
    if task := queue.next_task(request.project, request.user, second_round=True):
        return _page(request, task.state, done=message)
    return cards.none_left(request, PAGE, done=message)


def _save_or_skip(request: ProjectRequest, ticket: Ticket, typed: Answer) -> str:
    if request.POST.get("action") == "skip":
        queue.skip(request.user, ticket.sentence_id)
        return ""
    questions = [f"wrong{number}" not in request.POST for number in (1, 2, 3)]
    seconds = answer_forms.posted_seconds(request)
    save(request.project, request.user, ticket, questions, typed, seconds)
    return _("Saved")


def _refused_page(request: ProjectRequest, ticket: Ticket, typed: Answer, refusal: Refusal) -> HttpResponse:
    """If the review has changed, the page shows the new one: in the box, unless the person has typed there."""
    state = answer_forms.state_or_404(request, ticket.sentence_id)
    history = cards.history(request, state)
    review, answer = states.leading_review(state, history) or (None, typed)
    if review is None or review.pk == ticket.parent_id:
        return _page(request, state, typed, error=refusal)
    untouched = any(row.pk == ticket.parent_id and answers.identical(seen, typed) for row, seen in history)
    (version,) = cards.side_by_side(state.sentence.spoken_text, [(review, answer)])
    return _page(request, state, None if untouched else typed, error=refusal, version=version)


def _page(request: ProjectRequest, state: SentenceState, typed: Answer | None = None, **extra: Any) -> HttpResponse:
    history = cards.history(request, state)
    review, answer = states.leading_review(state, history) or (None, Answer(state.sentence.spoken_text))
    ticket = Ticket(state.pk, parent_id=review.pk if review else None)
    return cards.card(request, PAGE, state, ticket, typed or answer, answer, unsaved=bool(typed), **extra)
