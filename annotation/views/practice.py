"""Practice on gold sentences."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from annotation import answers, gold, queue, reviews
from annotation.models import Kind
from annotation.reviews import Screen
from annotation.views import cards, editor, forms
from corpus.access import ProjectRequest
from corpus.models import Role
from corpus.records import Answer
from corpus.refusal import Refusal


@require_safe
@cards.view("practice", Role.REVIEWER)
def practice(request: ProjectRequest) -> HttpResponse:
    state = gold.untried(request.project, request.user).first()
    if state is None:
        return cards.none_left(request, "practice")
    draft = next((entry for entry in cards.history(request, state) if entry[0].pk == state.draft_id), None)
    answer = draft[1] if draft else Answer(state.sentence.spoken_text)
    return cards.card(request, "practice", state, Screen(state.pk, draft[0].pk if draft else None), answer, answer)


@require_POST
@cards.view("practice", Role.REVIEWER)
def try_gold(request: ProjectRequest) -> HttpResponse:
    """Shows the person's answer beside the gold one."""
    screen, typed = forms.screen_of(request, "practice"), forms.posted_answer(request)
    state = forms.state_or_404(request, screen.sentence_id)
    if request.POST.get("action") == "skip":
        queue.skip(request.user, state.pk)
        return redirect("practice", request.project.name)
    try:
        gold.attempt(request.project, request.user, screen, typed, forms.posted_seconds(request), spot=False)
    except Refusal as refusal:
        return cards.refused(
            cards.card(request, "practice", state, screen, typed, None, unsaved=True, error=refusal), refusal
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
    context |= {"same_labels": own[1].tags == right[1].tags, "same": answers.agree(own[1], right[1])}
    return editor.page(request, "review/feedback.html", context)
