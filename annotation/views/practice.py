"""Practice on gold sentences."""

from dataclasses import replace

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from annotation import answers
from annotation.models import Kind, SentenceState
from annotation.reviewing import gold, queue, reviews
from annotation.reviewing.reviews import Ticket
from annotation.sentences import alternatives
from annotation.text.shared_edits import closest_reference
from annotation.web import answer_forms, cards, editor_pages, tickets
from corpus.accounts.access import ProjectRequest
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.text.records import Answer


@require_safe
@cards.view("practice", Role.REVIEWER)
def practice(request: ProjectRequest) -> HttpResponse:
    state = gold.untried(request.project, request.user).first()
    if state is None:
        return cards.none_left(request, "practice")
    answers_by_id = {row.pk: answer for row, answer in cards.history(request, state)}
    draft = answers_by_id.get(state.draft_id) if state.draft_id else None
    ticket = Ticket(state.pk, state.draft_id if draft else None)
    start = draft or Answer(state.sentence.spoken_text)
    return cards.card(request, "practice", state, ticket, start, start)


@require_POST
@cards.view("practice", Role.REVIEWER)
def try_gold(request: ProjectRequest) -> HttpResponse:
    """Shows the person's answer beside the gold one."""
    ticket = tickets.read(request, "practice")
    typed = answer_forms.posted_answer(request)
    state = answer_forms.state_or_404(request, ticket.sentence_id)
    if request.POST.get("action") == "skip":
        queue.skip(request.user, state.pk)
        return redirect("practice", request.project.name)
    if not gold.is_current(state):
        reason = Conflict(_("This sentence has been taken out of practice meanwhile, so your answer was not saved."))
        return cards.gone(request, "practice", reason)
    seconds = answer_forms.posted_seconds(request)
    try:
        gold.save_practice(request.project, request.user, ticket, typed, seconds, spot=False)
    except Refusal as refusal:
        page = cards.card(request, "practice", state, ticket, typed, None, unsaved=True, error=refusal)
        return cards.refused(page, refusal)
    return _feedback_page(request, state)


def _feedback_page(request: ProjectRequest, state: SentenceState) -> HttpResponse:
    history = cards.history(request, state)
    attempt = reviews.last_of(history, Kind.PRACTICE, request.user)
    if attempt is None or state.final is None:
        raise PermissionDenied
    _row, attempted_answer = attempt
    final, gold_answer = next((row, answer) for row, answer in history if row.pk == state.final_id)
    references = [gold_answer.written_text, *alternatives.of_final(final)]
    closest = closest_reference(state.sentence.spoken_text, attempted_answer.written_text, references)
    gold_answer = replace(gold_answer, written_text=closest)
    context = {
        "sentence": state.sentence,
        "versions": cards.side_by_side(state.sentence.spoken_text, [attempt, (final, gold_answer)]),
        "explanation": gold.explanation_of(request.project, state),
        "same_labels": attempted_answer.labels == gold_answer.labels,
        "same": answers.agree(attempted_answer, gold_answer),
    }
    return editor_pages.render_part(request, "review/feedback.html", context)
