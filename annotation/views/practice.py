"""Practice on gold sentences."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from annotation import answers
from annotation.models import Kind
from annotation.reviewing import gold, queue, reviews
from annotation.reviewing.reviews import Ticket
from annotation.web import answer_forms, cards, editor_pages, tickets
from corpus.accounts.access import ProjectRequest
from corpus.base.errors import Refusal
from corpus.models import Role
from corpus.text.records import Answer


@require_safe
@cards.view("practice", Role.REVIEWER)
def practice(request: ProjectRequest) -> HttpResponse:
    state = gold.untried(request.project, request.user).first()
    if state is None:
        return cards.none_left(request, "practice")
    draft = next((entry for entry in cards.history(request, state) if entry[0].pk == state.draft_id), None)
    answer = draft[1] if draft else Answer(state.sentence.spoken_text)
    return cards.card(request, "practice", state, Ticket(state.pk, draft[0].pk if draft else None), answer, answer)


@require_POST
@cards.view("practice", Role.REVIEWER)
def try_gold(request: ProjectRequest) -> HttpResponse:
    """Shows the person's answer beside the gold one."""
    ticket, typed = tickets.read(request, "practice"), answer_forms.posted_answer(request)
    state = answer_forms.state_or_404(request, ticket.sentence_id)
    if request.POST.get("action") == "skip":
        queue.skip(request.user, state.pk)
        return redirect("practice", request.project.name)
    try:
        gold.save_practice(
            request.project, request.user, ticket, typed, answer_forms.posted_seconds(request), spot=False
        )
    except Refusal as refusal:
        return cards.refused(
            cards.card(request, "practice", state, ticket, typed, None, unsaved=True, error=refusal), refusal
        )
    own = reviews.last_of(cards.history(request, state), Kind.PRACTICE, request.user)
    if own is None or state.final is None:
        raise PermissionDenied
    right = next(entry for entry in cards.history(request, state) if entry[0].pk == state.final_id)
    context: dict[str, Any] = {
        "sentence": state.sentence,
        "versions": cards.side_by_side(state.sentence.spoken_text, [own, right]),
    }
    context["explanation"] = gold.explanation_of(request.project, state)
    context |= {"same_labels": own[1].labels == right[1].labels, "same": answers.agree(own[1], right[1])}
    return editor_pages.render_part(request, "review/feedback.html", context)
