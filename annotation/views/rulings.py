"""Adjudicating, and the meeting on flagged sentences."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import replace_url

from annotation import gate
from annotation.models import Kind, SentenceState, Status
from annotation.reviewing import adjudication, discussion, examples, gold, reviews
from annotation.reviewing.explanations import Explanation
from annotation.reviewing.reviews import Ticket
from annotation.web import answer_forms, cards, ruling_form, ruling_sittings, ruling_versions, tickets
from annotation.web.ruling_sittings import Sitting
from corpus.accounts.access import ProjectRequest, project_view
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


@require_POST
@project_view(Role.SENIOR)
def add_example(request: ProjectRequest, pk: int) -> HttpResponse:
    """Adds a sentence that has just been ruled on to the guideline, and returns to where the senior was."""
    try:
        state = answer_forms.state_or_conflict(request, pk)
        if not examples.example_of(request.project, state):
            reason = state.final.reason if state.final else ""
            shown = Explanation(reason, shown_final_id=whole_number(request.POST, "shown_final"), shown_text="")
            examples.add(request.project, request.user, state, shown)
    except Refusal as refusal:
        messages.error(request, _("The example was not added. {reason}", reason=refusal))
    page = "meeting" if request.POST.get("page") == "meeting" else "adjudicate"
    return redirect(reverse(page, args=[request.project.name], query={"at": whole_number(request.POST, "at")}))


def _step_through(request: ProjectRequest, page: str, waiting: list[int]) -> HttpResponse:
    """Steps through the waiting sentences. `at` in the address picks one; a ruling moves on to the one after.
    A ticket in the address leads back to unsaved work, even if its sentence no longer waits."""
    sitting = ruling_sittings.current(request, page, waiting)
    if request.method != "POST":
        if "ticket" in request.GET:
            state = answer_forms.state_or_404(request, tickets.read(request, page).sentence_id)
            return _page(request, page, state, sitting)
        return _page_at(request, page, sitting, sitting.to_open(whole_number(request.GET, "at")))
    ticket = tickets.read(request, page)
    state = answer_forms.state_or_404(request, ticket.sentence_id)
    action = request.POST.get("action", "save")
    if action == "skip":
        return _page_at(request, page, sitting, sitting.after(state.pk))
    answer = answer_forms.posted_answer(request)
    try:
        answer = _picked_answer(request, state, ticket, action) or answer
        ruling_form.rule(request, ticket, answer, _alternative_ids(ticket, action))
    except Refusal as refusal:
        state = answer_forms.state_or_404(request, state.pk)
        # Only a conflict, which tells the senior to read what is new, moves the ticket on.
        seen = None if isinstance(refusal, Conflict) else ticket
        return cards.refused(_page(request, page, state, sitting, answer, seen, error=refusal), refusal)
    sitting = ruling_sittings.note_ruling(request, page, sitting, state.pk)
    response = _page_at(request, page, sitting, sitting.resume_at, done=gold.note_on_ruling(state.pk) or _("Saved"))
    return replace_url(response, f"{request.path}?at={sitting.resume_at}")


def _page_at(request: ProjectRequest, page: str, sitting: Sitting, pk: int, done: str = "") -> HttpResponse:
    if not pk:
        return cards.none_left(request, page, done=done, ruled=_ruled_context(request, sitting.last_ruled))
    return _page(request, page, answer_forms.state_or_404(request, pk), sitting, done=done)


def _picked_answer(request: ProjectRequest, state: SentenceState, ticket: Ticket, action: str) -> Answer | None:
    """None if the senior wrote their own. The version may no longer be on offer: the ruling then says why."""
    if action == "save":
        return None
    if not answer_forms.is_pick(action):
        raise BadRequest
    version_id = str(ticket.tie_winner_id) if action == "tie" else action.removeprefix("pick:")
    for row, answer in cards.history(request, state):
        if str(row.pk) == version_id:
            return answer
    raise Conflict(_("That version has been changed meanwhile. Look again."))


def _alternative_ids(ticket: Ticket, action: str) -> list[int] | None:
    """As adjudication.rule takes them."""
    if action != "tie":
        return None if action == "save" else []
    if not ticket.version_ids:
        raise Conflict(_("That version has been changed meanwhile. Look again."))
    return [pk for pk in ticket.version_ids if pk != ticket.tie_winner_id]


def _ruled_context(request: ProjectRequest, pk: int) -> dict[str, Any] | None:
    """What templates/review/ruled.html needs. None unless the sentence's final is a ruling."""
    if not pk or request.role < Role.SENIOR:
        return None
    state = gate.sentences(request.project).filter(pk=pk).select_related("sentence__document", "final").first()
    if state is None or state.final is None or state.final.kind != Kind.RULING:
        return None
    versions = ruling_versions.of_sentence(state, cards.history(request, state))
    return {
        "state": state,
        "accepted": [version for version in versions if version.is_final]
        + [version for version in versions if version.is_alternative and not version.is_final],
        "is_example": examples.example_of(request.project, state) is not None,
    }


def _page(
    request: ProjectRequest,
    page: str,
    state: SentenceState,
    sitting: Sitting,
    refused: Answer | None = None,
    seen: Ticket | None = None,
    **extra: Any,
) -> HttpResponse:
    """The form holds the `refused` answer, typed or picked, so that saving again stores that one."""
    history = cards.history(request, state)
    versions = ruling_versions.of_sentence(state, history)
    ruling, ruled_answer = reviews.last_of(history, Kind.RULING) or (None, None)
    tie_winner = next((version for version in versions if version.wins_a_tie), None)
    ticket = Ticket(
        state.pk,
        draft_id=None if state.blind else state.draft_id,
        parent_id=ruling.pk if ruling else None,
        flag_id=state.flag_id,
        last_answer_id=adjudication.last_answer_id(history),
        tie_winner_id=tie_winner.row.pk if tie_winner else None,
        version_ids=[version.row.pk for version in versions],
    )
    if seen:
        ticket = replace(ticket, parent_id=seen.parent_id, flag_id=seen.flag_id, last_answer_id=seen.last_answer_id)
    if state.flag:
        discussion.mark_read(request.user, state)
        comments = discussion.comments_for(request.project, request.user, state)
        extra["comments"] = [comment for comment in comments if comment.flag_id == state.flag_id]
    if request.role >= Role.SENIOR:
        extra |= ruling_form.notes_context(request, gold.stored_explanation(state.pk))
    is_revisited = state.pk in sitting.ruled
    extra |= {
        "versions": versions,
        "tie_winner": tie_winner,
        "place": sitting.place(state.pk),
        "earlier": sitting.before(state.pk),
        "later": sitting.after(state.pk),
        "ruling": ruling,
        "is_revisited": is_revisited,
        "ruled": _ruled_context(request, state.pk if is_revisited else sitting.last_ruled),
    }
    answers_by_people = [version.answer for version in versions if not version.is_draft]
    first_answer = next(iter(answers_by_people or [version.answer for version in versions]), None)
    start = ruled_answer or first_answer or Answer(state.sentence.spoken_text)
    return cards.card(request, page, state, ticket, refused or start, start, unsaved=bool(refused), **extra)
