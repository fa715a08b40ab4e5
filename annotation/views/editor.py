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
from annotation.repairing import repairs
from annotation.reviewing import discussion, exclusions, open_sentence, queue, reviews
from annotation.reviewing.open_sentence import task_for
from annotation.reviewing.reviews import Ticket
from annotation.web import answer_forms, repair_panel, tickets
from annotation.web.editor_pages import editor_page, next_page, refused, waiting_page
from annotation.web.tickets import REVIEW
from corpus.accounts.access import ProjectRequest, project_view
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
    if repairs.is_replaced(request.project, pk):
        if not has_ticket:
            return redirect("sentence", request.project.name, pk)
        heir = repairs.open_successor(request.project, pk)
        why, task = _("This sentence has been replaced meanwhile."), heir and task_for(request.user, heir)
        return editor_page(request, task, gone=why) if task else next_page(request, gone=why)
    state = answer_forms.state_or_404(request, pk)
    if has_ticket:
        return editor_page(request, queue.Task(state, None), seen=tickets.read(request, REVIEW))
    task = task_for(request.user, state)
    return editor_page(request, task) if task else redirect("sentence", request.project.name, pk)


@never_cache
@require_safe
@project_view(Role.REVIEWER)
def ahead(request: ProjectRequest) -> HttpResponse:
    return _page_after(request, tickets.read(request, REVIEW))


def _page_after(request: ProjectRequest, ticket: Ticket) -> HttpResponse:
    """The page that will follow that sentence. It is empty at the end of a run."""
    task = queue.peek(request.project, request.user, after=ticket.sentence_id)
    return editor_page(request, task, previous=_way_back(request, ticket)) if task else HttpResponse()


@require_safe
@project_view(Role.REVIEWER)
def back(request: ProjectRequest, pk: int = 0) -> HttpResponse:
    """Opens the sentence that the person reviewed before this one."""
    earlier = reviews.reviewed_before(request.project, request.user, pk)
    return redirect("revisit", request.project.name, earlier) if earlier else redirect("review", request.project.name)


@require_POST
@project_view(Role.REVIEWER)
def save(request: ProjectRequest) -> HttpResponse:
    """`ahead` is the ticket of the sentence that the browser already shows. If that is indeed the next one, the
    answer is 202, with the page that will follow it."""
    ticket, answer = tickets.read(request, REVIEW), answer_forms.posted_answer(request)
    shown = tickets.read(request, REVIEW, request.POST["ahead"]) if request.POST.get("ahead") else None
    try:
        if request.POST.get("action") in repair_panel.ACTIONS:
            done, then, carried = repair_panel.repair_in_editor(request, ticket.sentence_id, answer)
        else:
            done, then, carried = _act(request, ticket, answer), None, []
    except Refusal as refusal:
        return refused(request, ticket, answer, refusal)
    if "HX-Request" not in request.headers:
        return redirect("review", request.project.name)
    repaired = gate.sentences(request.project).filter(pk=then).first() if then else None
    task = task_for(request.user, repaired) if repaired else None
    task = task or queue.next_task(request.project, request.user)
    if task and shown and task.state.pk == shown.sentence_id:
        response = _page_after(request, shown)
        response.status_code = 202
    else:
        extra: dict[str, Any] = {
            "done": done,
            "carried": carried,
            "previous": None if then or ticket.spot_check else _way_back(request, ticket),
        }
        response = editor_page(request, task, **extra) if task else waiting_page(request, **extra)
    return replace_url(response, reverse("review", args=[request.project.name]))


@require_POST
@project_view(Role.REVIEWER)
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
@project_view(Role.REVIEWER)
def inspect(request: ProjectRequest, pk: int) -> HttpResponse:
    """The diff, checks and suggestions for what is typed so far. With `base`, the diff is against that text."""
    state, answer = answer_forms.state_or_404(request, pk), answer_forms.posted_answer(request)
    if max(len(answer.written_text), len(request.POST.get("base", ""))) > MAX_SENTENCE:
        raise BadRequest
    context = answer_forms.inspection(
        request, gate.context_for(request.project, request.user, state), answer, for_open_page=True
    )
    base = request.POST.get("base", state.sentence.spoken_text).replace("\r\n", "\n")
    return render(request, "review/inspection.html", context | {"base": base, "answer": answer})


@require_safe
@project_view(Role.REVIEWER)
def more_context(request: ProjectRequest, pk: int) -> HttpResponse:
    context = gate.context_for(
        request.project, request.user, answer_forms.state_or_404(request, pk), gate.WIDEST_CONTEXT
    )
    return render(request, "review/more_context.html", {"context": context})


def _act(request: ProjectRequest, ticket: Ticket, answer: Answer) -> str:
    """Returns what was done, in words."""
    project, user, pk, fields = request.project, request.user, ticket.sentence_id, request.POST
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
            return exclusions.in_words(exclusions.exclude(project, user, pk, fields.get("reason", "")))
        case "skip":
            queue.skip(user, pk)
            return _("Skipped")
    raise BadRequest


def _way_back(request: ProjectRequest, ticket: Ticket) -> str:
    address = reverse("revisit", args=[request.project.name, ticket.sentence_id])
    return f"{address}?ticket={tickets.sign(request, REVIEW, ticket)}"
