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
from annotation.web import answer_forms, cards, ruling_form, tickets
from corpus.accounts.access import ProjectRequest
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.text.records import Answer
from corpus.web.params import whole_number


@cards.view("adjudicate", Role.SENIOR)
def adjudicate(request: ProjectRequest) -> HttpResponse:
    waiting = adjudication.disputes(request.project, request.user)
    return _step_through(request, "adjudicate", list(waiting.values_list("pk", flat=True)))


@cards.view("meeting", Role.REVIEWER)
def meeting(request: ProjectRequest) -> HttpResponse:
    flagged = discussion.open_flags(request.project, request.user).filter(status=Status.FLAGGED)
    flagged = gate.listable(flagged, request.user, request.role)
    return _step_through(request, "meeting", list(flagged.values_list("pk", flat=True)))


def _step_through(request: ProjectRequest, page: str, waiting: list[int]) -> HttpResponse:
    """Steps through the waiting sentences. `at` in the address picks one; a ruling moves on to the one after."""
    current_id = whole_number(request.GET, "at")
    message = ""
    if request.method == "POST":
        ticket = tickets.read(request, page)
        state = answer_forms.state_or_404(request, ticket.sentence_id)
        current_id = _neighbour(waiting, state.pk, 1)
        if request.POST.get("action") != "skip":
            try:
                message = _rule(request, state, ticket)
            except Refusal as refusal:
                state = answer_forms.state_or_404(request, state.pk)
                typed = answer_forms.posted_answer(request)
                return cards.refused(_page(request, page, state, waiting, typed, error=refusal), refusal)
            waiting = [pk for pk in waiting if pk != state.pk]
    if not waiting:
        return cards.none_left(request, page, done=message)
    state = answer_forms.state_or_404(request, current_id if current_id in waiting else waiting[0])
    return _page(request, page, state, waiting, done=message)


def _neighbour(waiting: list[int], pk: int, step: int) -> int:
    """The waiting sentence `step` places on, going round. From one that no longer waits, the first; 0 if none does."""
    if pk not in waiting:
        return waiting[0] if waiting else 0
    return waiting[(waiting.index(pk) + step) % len(waiting)]


def _rule(request: ProjectRequest, state: SentenceState, ticket: Ticket) -> str:
    """Returns what was done, in words."""
    action = request.POST.get("action", "save")
    if action == "save":
        answer = answer_forms.posted_answer(request)
    elif action == "tie":
        answer = _picked_answer(request, state, str(ticket.tie_winner_id))
    elif action.startswith("pick:"):
        answer = _picked_answer(request, state, action.removeprefix("pick:"))
    else:
        raise BadRequest
    ruling_form.rule(request, ticket, answer, all_right=action == "tie")
    return gold.note_on_ruling(state.pk) or _("Saved")


def _picked_answer(request: ProjectRequest, state: SentenceState, version_id: str) -> Answer:
    for row, answer in _versions(state, cards.history(request, state)):
        if str(row.pk) == version_id:
            return answer
    raise Conflict(_("That version has been changed meanwhile. Look again."))


def _versions(state: SentenceState, history: list[Entry]) -> list[Entry]:
    """What there is to choose from: any ruling, the reviews, and for a flagged sentence the proposals and the draft."""
    versions = states.versions(history)
    if ruling := reviews.last_of(history, Kind.RULING):
        _row, ruled_answer = ruling
        versions = [ruling, *((row, answer) for row, answer in versions if not answers.agree(answer, ruled_answer))]
    if state.flag_id:
        last_proposals = {row.author_id: (row, answer) for row, answer in history if row.kind == Kind.PROPOSAL}
        drafts = [(row, answer) for row, answer in history if row.pk == state.draft_id]
        for row, answer in (*last_proposals.values(), *drafts):
            if not any(answers.agree(answer, other) for _row, other in versions):
                versions.append((row, answer))
    return versions[: len(cards.KEYS)]


def _page(
    request: ProjectRequest,
    page: str,
    state: SentenceState,
    waiting: list[int],
    typed: Answer | None = None,
    **extra: Any,
) -> HttpResponse:
    spoken = state.sentence.spoken_text
    history = cards.history(request, state)
    versions = _versions(state, history)
    compared = cards.side_by_side(spoken, versions)
    ruling, _answer = reviews.last_of(history, Kind.RULING) or (None, None)
    tie_winner = None
    if len(versions) > 1:
        tie_winner = compared[versions.index(adjudication.tie_winner(spoken, versions))]
    ticket = Ticket(
        state.pk,
        draft_id=None if state.blind else state.draft_id,
        parent_id=ruling.pk if ruling else None,
        flag_id=state.flag_id,
        last_answer_id=adjudication.last_answer_id(history),
        tie_winner_id=tie_winner.row.pk if tie_winner else None,
    )
    if state.flag:
        discussion.mark_read(request.user, state)
        extra["comments"] = discussion.as_shown(request.project, state, state.flag.comments.select_related("author"))
    if request.role >= Role.SENIOR:
        extra |= ruling_form.notes_context(request, gold.stored_explanation(state.pk))
    extra |= {
        "versions": compared,
        "tie": tie_winner.key if tie_winner else "",
        "place": f"{waiting.index(state.pk) + 1} / {len(waiting)}" if state.pk in waiting else "",
        "earlier": _neighbour(waiting, state.pk, -1),
        "later": _neighbour(waiting, state.pk, 1),
        "ruling": ruling,
    }
    start = compared[0].answer if compared else Answer(spoken)
    return cards.card(request, page, state, ticket, typed or start, start, unsaved=bool(typed), **extra)
