"""The second round's page."""

from typing import Any

from django.http import HttpResponse

from annotation import adjudication, answers, queue, reviews
from annotation.models import Kind, SentenceState
from annotation.reviews import Screen
from annotation.views import cards, forms
from corpus.access import ProjectRequest
from corpus.language import _
from corpus.models import Role
from corpus.records import Answer
from corpus.refusal import Refusal


@cards.view("check", Role.REVIEWER)
def second_round(request: ProjectRequest) -> HttpResponse:
    project, user, done = request.project, request.user, ""
    if request.method == "POST":
        screen, typed = forms.screen_of(request, "check"), forms.posted_answer(request)
        try:
            if request.POST.get("action") == "skip":
                queue.skip(user, screen.sentence_id)
            else:
                questions = [f"wrong{n}" not in request.POST for n in (1, 2, 3)]
                adjudication.check(project, user, screen, questions, typed, forms.posted_seconds(request))
                done = _("Saved")
        except Refusal as refusal:
            return cards.refused(_refused_page(request, screen, typed, refusal), refusal)
    task = queue.next_task(project, user, second_round=True)
    return _check_page(request, task.state, done=done) if task else cards.none_left(request, "check", done=done)


def _refused_page(request: ProjectRequest, screen: Screen, typed: Answer, refusal: Refusal) -> HttpResponse:
    """If the review has changed, the page shows the new one: in the box, unless the checker has typed there."""
    state = forms.state_or_404(request, screen.sentence_id)
    history = cards.history(request, state)
    review = reviews.last_of(history, Kind.REVIEW)
    if review is None or review[0].pk == screen.parent_id:
        return _check_page(request, state, typed, error=refusal)
    untouched = any(row.pk == screen.parent_id and answers.identical(seen, typed) for row, seen in history)
    (version,) = cards.side_by_side(state.sentence.spoken_text, [review])
    return _check_page(request, state, None if untouched else typed, error=refusal, version=version)


def _check_page(
    request: ProjectRequest, state: SentenceState, typed: Answer | None = None, **extra: Any
) -> HttpResponse:
    review = reviews.last_of(cards.history(request, state), Kind.REVIEW)
    answer = review[1] if review else Answer(state.sentence.spoken_text)
    screen = Screen(state.pk, parent_id=review[0].pk if review else None)
    return cards.card(request, "check", state, screen, typed or answer, answer, unsaved=bool(typed), **extra)
