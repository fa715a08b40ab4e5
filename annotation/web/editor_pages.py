"""Renders the review page, for the views that open, save and redraft a sentence."""

from dataclasses import replace
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import render

from annotation.reviewing import admission, entry_tests, feedback, gold, guideline_changes, open_sentence, queue
from annotation.reviewing.open_sentence import task_for
from annotation.reviewing.reviews import Ticket
from annotation.sentences import progress
from annotation.web import answer_context, answer_forms, repair_panel, tickets, unsaved_work
from annotation.web.tickets import REVIEW
from corpus.accounts.access import ProjectRequest
from corpus.base.errors import Conflict, Refusal
from corpus.base.i18n import _
from corpus.text.records import Answer
from corpus.web.params import whole_number


def refused(request: ProjectRequest, ticket: Ticket, typed: Answer, refusal: Refusal) -> HttpResponse:
    """The same page again, with the reason and with what was typed."""
    try:
        state = answer_forms.state_or_conflict(request, ticket.sentence_id)
    except Conflict as gone:
        response = _page_for_gone_sentence(request, ticket.sentence_id, typed, str(gone))
    else:
        response = editor_page(request, queue.ReviewTask(state, None), typed, ticket, error=refusal)
    response.status_code = refusal.http_status
    return response


def _page_for_gone_sentence(request: ProjectRequest, pk: int, typed: Answer, message: str) -> HttpResponse:
    """After the fix of a typo, the corrected sentence with the answer carried over. Otherwise the next sentence."""
    if after_typo := repair_panel.after_typo(request, pk, typed):
        successor, copies = after_typo
        if task := task_for(request.user, successor):
            message = _(
                "Not saved yet: a typo in this sentence has been fixed meanwhile. Check your answer, and save again."
            )
            return editor_page(request, task, gone=message, carried=copies)
    return next_page(request, gone=message)


def next_page(request: ProjectRequest, **extra: Any) -> HttpResponse:
    """`gone` tells of another sentence. An `error` would bring what was posted for that one into this one's panels."""
    task = queue.next_task(request.project, request.user)
    return editor_page(request, task, **extra) if task else waiting_page(request, **extra)


def entry_test_page(request: ProjectRequest, **extra: Any) -> HttpResponse:
    """Where the person stands with the entry test, and their last result."""
    standing = entry_tests.finish_if_complete(request.project, request.user)
    attempt = entry_tests.last_attempt(request.project, request.user)
    context = {
        "standing": standing,
        "attempt": attempt,
        "marked_answers": entry_tests.marked_answers(request.project, attempt) if attempt else [],
        "may_practise": gold.untried(request.project, request.user).exists(),
        "storage_prefix": unsaved_work.storage_prefix(request),
    }
    return render_part(request, "learning/entry_standing.html", context | extra)


def archived_page(request: ProjectRequest, **extra: Any) -> HttpResponse:
    """It offers no sentence, and lists the work that is still unsaved in the browser."""
    return render_part(
        request, "review/archived.html", {"storage_prefix": unsaved_work.storage_prefix(request)} | extra
    )


def waiting_page(request: ProjectRequest, **extra: Any) -> HttpResponse:
    if request.project.archived:
        return archived_page(request, **extra)
    if not admission.may_work(request.project, request.user):
        return entry_test_page(request, **extra)
    counts = progress.of_project(request.project)
    context = {
        "wait": queue.wait(request.project, request.user),
        "progress": counts,
        "storage_prefix": unsaved_work.storage_prefix(request),
        "practice": gold.untried(request.project, request.user).exists(),
    }
    return render_part(request, "review/waiting.html", context | extra)


def editor_page(
    request: ProjectRequest,
    task: queue.ReviewTask,
    typed: Answer | None = None,
    seen: Ticket | None = None,
    redrafted: bool = False,
    **extra: Any,
) -> HttpResponse:
    """With `seen`, the sentence as it was shown before, such as after a save that was refused. With `redrafted`,
    the box holds the new draft, this once, even if the person has saved an answer."""
    state = task.state
    opened = open_sentence.opened(request.project, request.user, task, seen, reuse=True)
    draft, draft_answer = opened.draft or (None, None)
    review, saved_answer = opened.own_review or (None, None)
    ruling, _ruled_answer = opened.ruling or (None, None)
    restored = _restored_answer(request, opened)
    new_draft = draft_answer if redrafted else None
    answer = typed or restored or new_draft or opened.start
    earlier = None if typed or restored else opened.earlier

    ticket = opened.ticket
    # Only a conflict, which shows the other tab's answer, moves a refused page on to that answer.
    if seen and typed and not isinstance(extra.get("error"), Conflict):
        ticket = replace(ticket, parent_id=seen.parent_id)
    context = answer_context.for_form(request, state, ticket, answer, draft_answer) | {
        "ticket": tickets.sign(request, REVIEW, ticket),
        "spot_check": ticket.spot_check,
        "draft": draft,
        "review": review,
        "saved_text": saved_answer.written_text if saved_answer and (redrafted or restored) else "",
        "ruling": ruling,
        "earlier_answer": earlier,
        "from_earlier_answer": ticket.from_earlier_answer,
        "guideline_changed": earlier and earlier.guideline_version not in (None, ticket.guideline),
        "redrafted": redrafted,
        "sent_back": feedback.why_sent_back(state),
        "unread_guideline": guideline_changes.unread(
            request.project, request.user, request.role, ticket.guideline or 0
        ),
        "unsaved": bool(typed or restored),
        "finals": progress.finals_in(state.sentence.document),
    }
    return render_part(request, "review/editor.html", context | extra)


def _restored_answer(request: ProjectRequest, opened: open_sentence.OpenedSentence) -> Answer | None:
    """The earlier version that the address asks for, if any."""
    if not (pk := whole_number(request.GET, "restore")):
        return None
    for row, answer in opened.history:
        if row.pk == pk:
            return answer
    raise PermissionDenied


def render_part(request: ProjectRequest, part: str, context: dict[str, Any]) -> HttpResponse:
    """The part alone for the page's script, and otherwise the whole page around it."""
    return render(request, part if request.htmx else "review/page.html", context | {"part": part})
