"""The second round's page."""

from typing import Any

from django.http import HttpResponse

from annotation import answers
from annotation.models import Kind, SentenceState
from annotation.reviewing import adjudication, queue, reviews
from annotation.reviewing.reviews import Ticket
from annotation.web import answer_forms, cards, tickets
from corpus.accounts.access import ProjectRequest
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.text.records import Answer


@cards.view("check", Role.REVIEWER)
def second_round(request: ProjectRequest) -> HttpResponse:
    project, user, done = request.project, request.user, ""
    if request.method == "POST":
        ticket, typed = tickets.read(request, "check"), answer_forms.posted_answer(request)
        try:
            if request.POST.get("action") == "skip":
                queue.skip(user, ticket.sentence_id)
            else:
                questions = [f"wrong{n}" not in request.POST for n in (1, 2, 3)]
                adjudication.save_second_round(
                    project, user, ticket, questions, typed, answer_forms.posted_seconds(request)
                )
                done = _("Saved")
        except Refusal as refusal:
            return cards.refused(_refused_page(request, ticket, typed, refusal), refusal)
    task = queue.next_task(project, user, second_round=True)
    return _check_page(request, task.state, done=done) if task else cards.none_left(request, "check", done=done)


def _refused_page(request: ProjectRequest, ticket: Ticket, typed: Answer, refusal: Refusal) -> HttpResponse:
    """If the review has changed, the page shows the new one: in the box, unless the checker has typed there."""
    state = answer_forms.state_or_404(request, ticket.sentence_id)
    history = cards.history(request, state)
    review = reviews.last_of(history, Kind.REVIEW)
    if review is None or review[0].pk == ticket.parent_id:
        return _check_page(request, state, typed, error=refusal)
    untouched = any(row.pk == ticket.parent_id and answers.identical(seen, typed) for row, seen in history)
    (version,) = cards.side_by_side(state.sentence.spoken_text, [review])
    return _check_page(request, state, None if untouched else typed, error=refusal, version=version)


def _check_page(
    request: ProjectRequest, state: SentenceState, typed: Answer | None = None, **extra: Any
) -> HttpResponse:
    review = reviews.last_of(cards.history(request, state), Kind.REVIEW)
    answer = review[1] if review else Answer(state.sentence.spoken_text)
    ticket = Ticket(state.pk, parent_id=review[0].pk if review else None)
    return cards.card(request, "check", state, ticket, typed or answer, answer, unsaved=bool(typed), **extra)
