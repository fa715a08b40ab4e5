"""The review page."""

from dataclasses import replace
from typing import Any

from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import replace_url

from annotation import discussion, exclusions, gate, gold, openings, progress, queue, repairs, reviews
from annotation.openings import task_for
from annotation.reviews import Screen
from annotation.views import forms, repairing
from corpus.access import ProjectRequest, project_view
from corpus.language import _
from corpus.models import Role
from corpus.records import MAX_SENTENCE, Answer
from corpus.refusal import Conflict, Refusal
from corpus.views.fields import whole_number

PURPOSE = "review"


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
    has_ticket = "ticket" in request.GET and forms.screen_of(request, PURPOSE).sentence_id == pk
    if repairs.is_replaced(request.project, pk):
        if not has_ticket:
            return redirect("sentence", request.project.name, pk)
        heir = repairs.open_successor(request.project, pk)
        why, task = _("This sentence has been replaced meanwhile."), heir and task_for(request.user, heir)
        return editor_page(request, task, gone=why) if task else next_page(request, gone=why)
    state = forms.state_or_404(request, pk)
    if has_ticket:
        return editor_page(request, queue.Task(state, None), seen=forms.screen_of(request, PURPOSE))
    task = task_for(request.user, state)
    return editor_page(request, task) if task else redirect("sentence", request.project.name, pk)


@never_cache
@require_safe
@project_view(Role.REVIEWER)
def ahead(request: ProjectRequest) -> HttpResponse:
    return _page_after(request, forms.screen_of(request, PURPOSE))


def _page_after(request: ProjectRequest, screen: Screen) -> HttpResponse:
    """The page that will follow that sentence. It is empty at the end of a run."""
    task = queue.peek(request.project, request.user, after=screen.sentence_id)
    return editor_page(request, task, previous=_way_back(request, screen)) if task else HttpResponse()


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
    screen, answer = forms.screen_of(request, PURPOSE), forms.posted_answer(request)
    shown = forms.screen_of(request, PURPOSE, request.POST["ahead"]) if request.POST.get("ahead") else None
    try:
        if request.POST.get("action") in repairing.ACTIONS:
            done, then, carried = repairing.repair_in_editor(request, screen.sentence_id, answer)
        else:
            done, then, carried = _act(request, screen, answer), None, []
    except Refusal as refusal:
        return refused(request, screen, answer, refusal)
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
            "previous": None if then or screen.spot_check else _way_back(request, screen),
        }
        response = editor_page(request, task, **extra) if task else _waiting_page(request, **extra)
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
    state, answer = forms.state_or_404(request, pk), forms.posted_answer(request)
    if max(len(answer.written_text), len(request.POST.get("base", ""))) > MAX_SENTENCE:
        raise BadRequest
    context = forms.inspection(
        request, gate.context_for(request.project, request.user, state), answer, for_open_page=True
    )
    base = request.POST.get("base", state.sentence.spoken_text).replace("\r\n", "\n")
    return render(request, "review/inspection.html", context | {"base": base, "answer": answer})


@require_safe
@project_view(Role.REVIEWER)
def more_context(request: ProjectRequest, pk: int) -> HttpResponse:
    context = gate.context_for(request.project, request.user, forms.state_or_404(request, pk), gate.WIDEST_CONTEXT)
    return render(request, "review/more_context.html", {"context": context})


def _act(request: ProjectRequest, screen: Screen, answer: Answer) -> str:
    """Returns what was done, in words."""
    project, user, pk, fields = request.project, request.user, screen.sentence_id, request.POST
    comment = fields.get("comment", "")
    match fields.get("action", "save"):
        case "save":
            openings.save(project, user, screen, answer, forms.posted_seconds(request))
            if not comment.strip():
                return _("Saved")
            discussion.raise_flag(project, user, screen, comment, reason=fields.get("flag_reason", ""))
            return _("Saved, and flagged for discussion")
        case "flag":
            discussion.raise_flag(project, user, screen, comment, answer, fields.get("flag_reason", ""))
            return _("Flagged for discussion")
        case "exclude":
            return exclusions.in_words(exclusions.exclude(project, user, pk, fields.get("reason", "")))
        case "skip":
            queue.skip(user, pk)
            return _("Skipped")
    raise BadRequest


def refused(request: ProjectRequest, screen: Screen, typed: Answer, refusal: Refusal) -> HttpResponse:
    """The same page again, with the reason and with what was typed."""
    if not (why := forms.why_gone(request, screen.sentence_id)):
        state = forms.state_or_404(request, screen.sentence_id)
        response = editor_page(request, queue.Task(state, None), typed, screen, error=refusal)
    elif (slip := repairing.after_slip(request, screen.sentence_id, typed)) and (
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
    return editor_page(request, task, **extra) if task else _waiting_page(request, **extra)


def _waiting_page(request: ProjectRequest, **extra: Any) -> HttpResponse:
    counts = progress.of_project(request.project)
    context = {
        "wait": queue.wait(request.project, request.user),
        "progress": counts,
        "shelf": forms.shelf(request),
        "practice": gold.untried(request.project, request.user).exists(),
    }
    return page(request, "review/waiting.html", context | extra)


def _way_back(request: ProjectRequest, screen: Screen) -> str:
    address = reverse("revisit", args=[request.project.name, screen.sentence_id])
    return f"{address}?ticket={forms.ticket_for(request, PURPOSE, screen)}"


def editor_page(
    request: ProjectRequest,
    task: queue.Task,
    typed: Answer | None = None,
    seen: Screen | None = None,
    redrafted: bool = False,
    **extra: Any,
) -> HttpResponse:
    """With `seen`, the sentence as it was shown before, such as after a save that was refused. With `redrafted`,
    the box holds the new draft, this once, even if the person has saved an answer."""
    user, state = request.user, task.state
    opening = openings.opened(request.project, user, task, seen)
    screen, draft, own, verdict, start = opening.screen, opening.draft, opening.own, opening.verdict, opening.start
    if redrafted and draft:
        start = draft[1]
    if restored := whole_number(request.GET, "restore"):
        if not (earlier := [answer for row, answer in opening.history if row.pk == restored]):
            raise PermissionDenied
        (start,) = earlier
    # Only a conflict, which shows the other tab's answer, moves a refused page on to that answer.
    if seen and typed and not isinstance(extra.get("error"), Conflict):
        screen = replace(screen, parent_id=seen.parent_id)
    answer = typed or start
    context = forms.answer_form(request, state, screen, answer, draft[1] if draft else None) | {
        "ticket": forms.ticket_for(request, PURPOSE, screen),
        "spot_check": screen.spot_check,
        "draft": draft and draft[0],
        "own": own and own[0],
        "saved_text": own[1].written_text if own and (redrafted or restored) else "",
        "verdict": verdict and verdict[0],
        "redrafted": redrafted,
        "unsaved": bool(typed or restored),
        "finals": progress.finals_in(state.sentence.document),
    }
    return page(request, "review/editor.html", context | extra)


def page(request: ProjectRequest, part: str, context: dict[str, Any]) -> HttpResponse:
    return render(request, part if "HX-Request" in request.headers else "review/page.html", context | {"part": part})
