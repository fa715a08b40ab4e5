"""The review page."""

from typing import Any

from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import replace_url

from annotation import gate
from annotation.repairing import lineage
from annotation.reviewing import discussion, earlier_answers, exclusions, open_sentence, queue, reviews
from annotation.reviewing.open_sentence import task_for
from annotation.reviewing.reviews import Ticket
from annotation.web import answer_context, answer_forms, looks, repair_panel, tickets
from annotation.web.editor_pages import editor_page, next_page, refused, waiting_page
from annotation.web.tickets import REVIEW
from corpus.accounts.access import ProjectRequest, always, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.text.records import MAX_SENTENCE, Answer


@never_cache
@require_safe
@project_view(Role.REVIEWER)
def review(request: ProjectRequest) -> HttpResponse:
    return next_page(request)


@never_cache
@require_safe
@project_view(Role.REVIEWER)
def revisit(request: ProjectRequest, pk: int) -> HttpResponse:
    """A ticket lets a person back to a sentence that they once had open, such as to save what they typed there."""
    has_ticket = "ticket" in request.GET and tickets.read(request, REVIEW).sentence_id == pk
    if lineage.is_replaced(request.project, pk):
        if not has_ticket:
            return redirect("sentence", request.project.name, pk)
        successor = lineage.open_successor(request.project, pk)
        task = task_for(request.user, successor) if successor else None
        message = _("This sentence has been replaced meanwhile.")
        return editor_page(request, task, gone=message) if task else next_page(request, gone=message)
    state = answer_forms.state_or_404(request, pk)
    if has_ticket:
        return editor_page(request, queue.ReviewTask(state, None), seen=tickets.read(request, REVIEW))
    task = task_for(request.user, state)
    return editor_page(request, task) if task else redirect("sentence", request.project.name, pk)


@never_cache
@require_safe
@project_view(Role.REVIEWER)
def ahead(request: ProjectRequest) -> HttpResponse:
    return _page_after(request, tickets.read(request, REVIEW))


def _page_after(request: ProjectRequest, ticket: Ticket) -> HttpResponse:
    """The page that will follow that sentence. It is empty at the end of a run, and if the next sentence has the same
    words, since that one opens with an answer that is yet to be saved."""
    task = queue.peek(request.project, request.user, after=ticket.sentence_id)
    if task is None or earlier_answers.has_words(ticket.sentence_id, task.state.sentence.spoken_text):
        return HttpResponse()
    return editor_page(request, task, previous=_revisit_url(request, ticket))


@require_safe
@project_view(Role.REVIEWER)
def back(request: ProjectRequest, pk: int = 0) -> HttpResponse:
    """Opens the sentence that the person reviewed before this one."""
    earlier = reviews.reviewed_before(request.project, request.user, pk)
    return redirect("revisit", request.project.name, earlier) if earlier else redirect("review", request.project.name)


@require_POST
@project_view(Role.REVIEWER, while_archived=answer_forms.excludes_as_sensitive)
def save(request: ProjectRequest) -> HttpResponse:
    """`ahead` is the ticket of the sentence that the browser already shows. If that is indeed the next one, the
    answer is 202, with the page that will follow it."""
    ticket = tickets.read(request, REVIEW)
    answer = answer_forms.posted_answer(request)
    signed_ahead = request.POST.get("ahead")
    shown_ahead = tickets.read(request, REVIEW, signed_ahead) if signed_ahead else None
    repair = None
    try:
        if request.POST.get("action") in repair_panel.ACTIONS:
            repair = repair_panel.repair_in_editor(request, ticket.sentence_id, answer)
            message = repair.message
        else:
            message = _do_action(request, ticket, answer)
    except Refusal as refusal:
        return refused(request, ticket, answer, refusal)
    if not request.htmx:
        return redirect("review", request.project.name)

    task = _task_on(request, repair.sentence_id) if repair else None
    task = task or queue.next_task(request.project, request.user)
    if task and shown_ahead and task.state.pk == shown_ahead.sentence_id:
        response = _page_after(request, shown_ahead)
        response.status_code = 202
    else:
        extra: dict[str, Any] = {"done": message}
        if repair:
            extra["carried"] = repair.unsaved_copies
        elif not (ticket.spot_check or ticket.parent_id):  # from a correction, Back would skip all the later ones
            extra["previous"] = _revisit_url(request, ticket)
        response = editor_page(request, task, **extra) if task else waiting_page(request, **extra)
    return replace_url(response, reverse("review", args=[request.project.name]))


def _task_on(request: ProjectRequest, pk: int) -> queue.ReviewTask | None:
    state = gate.sentences(request.project).filter(pk=pk).first()
    return task_for(request.user, state) if state else None


@require_POST
@project_view(Role.REVIEWER, while_archived=always)
def stop(request: ProjectRequest) -> HttpResponse:
    queue.hand_back(request.project, request.user)
    return redirect(request.project)


@require_POST
@project_view(Role.REVIEWER)
def unskip(request: ProjectRequest) -> HttpResponse:
    queue.unskip(request.project, request.user)
    then = request.POST.get("then", "")
    return redirect(then if then in ("check", "practice") else "review", request.project.name)


@require_POST
@project_view(Role.REVIEWER, while_archived=always)
def inspect(request: ProjectRequest, pk: int) -> HttpResponse:
    """The diff, checks and suggestions for what is typed so far. With `base`, the diff is against that text."""
    state = answer_forms.state_or_404(request, pk)
    answer = answer_forms.posted_answer(request)
    if max(len(answer.written_text), len(request.POST.get("base", ""))) > MAX_SENTENCE:
        raise BadRequest
    sentence_context = gate.context_for(request.project, request.user, state)
    context = answer_context.inspection(request, sentence_context, answer, for_open_page=True)
    base = request.POST.get("base", state.sentence.spoken_text).replace("\r\n", "\n")
    context["live_diff"] = answer_context.diff_json(base, answer.written_text)
    return render(request, "review/inspection.html", context)


@require_safe
@project_view(Role.REVIEWER)
def more_context(request: ProjectRequest, pk: int) -> HttpResponse:
    state = answer_forms.state_or_404(request, pk)
    context = gate.context_for(request.project, request.user, state, gate.WIDEST_CONTEXT)
    speaker_looks = looks.speaker_looks(request.project, state.sentence, context)
    return render(request, "review/more_context.html", {"context": context, "speaker_looks": speaker_looks})


def _do_action(request: ProjectRequest, ticket: Ticket, answer: Answer) -> str:
    """Returns what was done, in words."""
    project, user = request.project, request.user
    fields = request.POST
    comment = fields.get("comment", "")
    match fields.get("action", "save"):
        case "save":
            open_sentence.save(project, user, ticket, answer, answer_forms.posted_seconds(request))
            if not comment.strip():
                return _("Saved")
            discussion.raise_flag(project, user, ticket, comment, reason=fields.get("flag_reason", ""))
            return _("Saved, and flagged for discussion")
        case "flag":
            discussion.raise_flag(project, user, ticket, comment, answer, fields.get("flag_reason", ""))
            return _("Flagged for discussion")
        case "exclude":
            return exclusions.in_words(exclusions.exclude(project, user, ticket.sentence_id, fields.get("reason", "")))
        case "skip":
            queue.skip(user, ticket.sentence_id)
            return _("Skipped")
    raise BadRequest


def _revisit_url(request: ProjectRequest, ticket: Ticket) -> str:
    address = reverse("revisit", args=[request.project.name, ticket.sentence_id])
    return f"{address}?ticket={tickets.sign(request, REVIEW, ticket)}"
