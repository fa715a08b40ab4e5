"""Adjudicating, and the meeting on flagged sentences."""

from typing import Any

from django.core.exceptions import BadRequest
from django.http import HttpResponse

from annotation import answers, gate
from annotation.answers import Entry
from annotation.models import Kind, SentenceState, Status
from annotation.reviewing import adjudication, discussion, gold, reviews
from annotation.reviewing.reviews import Ticket
from annotation.sentences import states
from annotation.web import answer_forms, cards, tickets
from corpus.accounts.access import ProjectRequest
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.text.records import Answer
from corpus.web.params import whole_number


@cards.view("adjudicate", Role.SENIOR)
def adjudicate(request: ProjectRequest) -> HttpResponse:
    waiting = adjudication.disputes(request.project, request.user)
    return _rulings(request, "adjudicate", list(waiting.values_list("pk", flat=True)))


@cards.view("meeting", Role.REVIEWER)
def meeting(request: ProjectRequest) -> HttpResponse:
    flagged = discussion.open_flags(request.project, request.user).filter(status=Status.FLAGGED)
    flagged = gate.listable(flagged, request.user, request.role)
    return _rulings(request, "meeting", list(flagged.values_list("pk", flat=True)))


def _rulings(request: ProjectRequest, page: str, waiting: list[int]) -> HttpResponse:
    """Steps through the waiting sentences. `at` in the address picks one; a ruling moves on to the one after."""
    at, done = whole_number(request.GET, "at"), ""
    if request.method == "POST":
        ticket = tickets.read(request, page)
        state = answer_forms.state_or_404(request, ticket.sentence_id)
        try:
            done = _rule(request, state, ticket)
        except Refusal as refusal:
            typed = answer_forms.posted_answer(request)
            return cards.refused(
                _ruling_page(
                    request, page, answer_forms.state_or_404(request, state.pk), waiting, typed, error=refusal
                ),
                refusal,
            )
        index = waiting.index(state.pk) if state.pk in waiting else -1
        at = waiting[(index + 1) % len(waiting)] if waiting else 0
        waiting = [pk for pk in waiting if pk != state.pk or not done]
    if not waiting:
        return cards.none_left(request, page, done=done)
    state = answer_forms.state_or_404(request, at if at in waiting else waiting[0])
    return _ruling_page(request, page, state, waiting, done=done)


def _rule(request: ProjectRequest, state: SentenceState, ticket: Ticket) -> str:
    action = request.POST.get("action", "save")
    if action == "skip":
        return ""
    rivals = _rivals(request, state)
    if action == "tie" and rivals:
        answer = adjudication.tie_winner(state.sentence.spoken_text, rivals)[1]
    elif action == "save":
        answer = answer_forms.posted_answer(request)
    elif picked := [answer for row, answer in rivals if action == f"pick:{row.pk}"]:
        answer = picked[0]
    elif action.startswith("pick:"):
        raise Conflict(_("That version has been changed meanwhile. Look again."))
    else:
        raise BadRequest
    why, seconds = request.POST.get("why", ""), answer_forms.posted_seconds(request)
    adjudication.rule(request.project, request.user, ticket, answer, why, seconds, all_right=action == "tie")
    return gold.note_on_ruling(state.pk) or _("Saved")


def _rivals(request: ProjectRequest, state: SentenceState) -> list[Entry]:
    history = cards.history(request, state)
    rivals = states.versions(history)
    if ruling := reviews.last_of(history, Kind.RULING):
        rivals = [ruling, *(entry for entry in rivals if not answers.agree(entry[1], ruling[1]))]
    proposals = {row.author_id: (row, answer) for row, answer in history if row.kind == Kind.PROPOSAL and state.flag_id}
    drafts = [entry for entry in history if entry[0].pk == state.draft_id and state.flag_id]
    for entry in (*proposals.values(), *drafts):
        if not any(answers.agree(entry[1], other) for _row, other in rivals):
            rivals.append(entry)
    return rivals[: len(cards.KEYS)]


def _ruling_page(
    request: ProjectRequest,
    page: str,
    state: SentenceState,
    waiting: list[int],
    typed: Answer | None = None,
    **extra: Any,
) -> HttpResponse:
    spoken, rivals = state.sentence.spoken_text, _rivals(request, state)
    ruling = reviews.last_of(cards.history(request, state), Kind.RULING)
    ticket = Ticket(
        state.pk, None if state.blind else state.draft_id, ruling[0].pk if ruling else None, flag_id=state.flag_id
    )
    start = rivals[0][1] if rivals else Answer(spoken)
    index = waiting.index(state.pk) if state.pk in waiting else 0
    if state.flag:
        discussion.mark_read(request.user, state)
        extra["comments"] = discussion.as_shown(request.project, state, state.flag.comments.select_related("author"))
    extra |= {
        "versions": cards.side_by_side(spoken, rivals),
        "tie": cards.KEYS[rivals.index(adjudication.tie_winner(spoken, rivals))] if len(rivals) > 1 else "",
        "place": f"{index + 1} / {len(waiting)}",
        "earlier": waiting[index - 1] if waiting else 0,
        "later": waiting[(index + 1) % len(waiting)] if waiting else 0,
        "ruling": ruling and ruling[0],
    }
    return cards.card(request, page, state, ticket, typed or start, start, unsaved=bool(typed), **extra)
