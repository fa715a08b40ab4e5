"""Renders the review page, for the views that open, save and redraft a sentence."""

from dataclasses import replace
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import render

from annotation.reviewing import gold, open_sentence, queue
from annotation.reviewing.open_sentence import task_for
from annotation.reviewing.reviews import Ticket
from annotation.sentences import progress
from annotation.web import answer_forms, repair_panel, tickets
from annotation.web.tickets import REVIEW
from corpus.accounts.access import ProjectRequest
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.text.records import Answer
from corpus.web.params import whole_number


def refused(request: ProjectRequest, ticket: Ticket, typed: Answer, refusal: Refusal) -> HttpResponse:
    """The same page again, with the reason and with what was typed."""
    if not (why := answer_forms.why_gone(request, ticket.sentence_id)):
        state = answer_forms.state_or_404(request, ticket.sentence_id)
        response = editor_page(request, queue.Task(state, None), typed, ticket, error=refusal)
    elif (slip := repair_panel.after_slip(request, ticket.sentence_id, typed)) and (
        task := task_for(request.user, slip[0])
    ):
        why = _("Not saved yet: a slip in this sentence has been fixed meanwhile. Check your answer, and save again.")
        response = editor_page(request, task, gone=why, carried=slip[1])
    else:
        response = next_page(request, gone=why)
    response.status_code = refusal.http_status
    return response


def next_page(request: ProjectRequest, **extra: Any) -> HttpResponse:
    """`gone` tells of another sentence. An `error` would bring what was posted for that one into this one's panels."""
    task = queue.next_task(request.project, request.user)
    return editor_page(request, task, **extra) if task else waiting_page(request, **extra)


def waiting_page(request: ProjectRequest, **extra: Any) -> HttpResponse:
    counts = progress.of_project(request.project)
    context = {
        "wait": queue.wait(request.project, request.user),
        "progress": counts,
        "shelf": answer_forms.shelf(request),
        "practice": gold.untried(request.project, request.user).exists(),
    }
    return render_part(request, "review/waiting.html", context | extra)


def editor_page(
    request: ProjectRequest,
    task: queue.Task,
    typed: Answer | None = None,
    seen: Ticket | None = None,
    redrafted: bool = False,
    **extra: Any,
) -> HttpResponse:
    """With `seen`, the sentence as it was shown before, such as after a save that was refused. With `redrafted`,
    the box holds the new draft, this once, even if the person has saved an answer."""
    user, state = request.user, task.state
    opening = open_sentence.opened(request.project, user, task, seen)
    ticket, draft, own, ruling, start = opening.ticket, opening.draft, opening.own, opening.ruling, opening.start
    if redrafted and draft:
        start = draft[1]
    if restored := whole_number(request.GET, "restore"):
        if not (earlier := [answer for row, answer in opening.history if row.pk == restored]):
            raise PermissionDenied
        (start,) = earlier
    # Only a conflict, which shows the other tab's answer, moves a refused page on to that answer.
    if seen and typed and not isinstance(extra.get("error"), Conflict):
        ticket = replace(ticket, parent_id=seen.parent_id)
    answer = typed or start
    context = answer_forms.answer_form(request, state, ticket, answer, draft[1] if draft else None) | {
        "ticket": tickets.sign(request, REVIEW, ticket),
        "spot_check": ticket.spot_check,
        "draft": draft and draft[0],
        "own": own and own[0],
        "saved_text": own[1].written_text if own and (redrafted or restored) else "",
        "ruling": ruling and ruling[0],
        "redrafted": redrafted,
        "unsaved": bool(typed or restored),
        "finals": progress.finals_in(state.sentence.document),
    }
    return render_part(request, "review/editor.html", context | extra)


def render_part(request: ProjectRequest, part: str, context: dict[str, Any]) -> HttpResponse:
    return render(request, part if "HX-Request" in request.headers else "review/page.html", context | {"part": part})
