"""The review page."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import replace_url

from annotation import answers, discussion, exclusions, gold, progress, queue, reviews, states, visibility
from annotation.models import Annotation, Kind, SentenceState, Status
from annotation.reviews import Screen
from annotation.views import forms
from corpus import guidelines
from corpus.access import ProjectRequest, project_view
from corpus.language import _
from corpus.models import Role, User
from corpus.records import MAX_SENTENCE, Answer
from corpus.refusal import Conflict, Refusal
from corpus.views.fields import whole_number

PURPOSE = "review"
WIDE_REACH = 15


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
    if has_ticket and not SentenceState.objects.filter(pk=pk).exists():
        return next_page(request, error=_("This sentence has been replaced meanwhile."))
    state = forms.state_or_404(request, pk)
    if has_ticket:
        return editor_page(request, queue.Task(state, None), seen=forms.screen_of(request, PURPOSE))
    task = task_for(request.user, state)
    return editor_page(request, task) if task else redirect("sentence", request.project.name, pk)


def task_for(user: User, state: SentenceState) -> queue.Task | None:
    """The sentence as work for this person, if they hold it or have passed over it before."""
    slot = queue.slot_for(user, state)
    return queue.Task(state, slot) if slot or state.fills.filter(user=user).exists() else None


@never_cache
@require_safe
@project_view(Role.REVIEWER)
def ahead(request: ProjectRequest) -> HttpResponse:
    """The page that will follow the ticket's sentence, if it is in the same run."""
    screen = forms.screen_of(request, PURPOSE)
    task = queue.peek(request.project, request.user, after=screen.sentence_id)
    return editor_page(request, task, previous=_way_back(request, screen)) if task else HttpResponse(status=204)


@require_safe
@project_view(Role.REVIEWER)
def back(request: ProjectRequest, pk: int = 0) -> HttpResponse:
    """Opens the sentence that the person reviewed before this one."""
    own = Annotation.objects.filter(author=request.user, kind=Kind.REVIEW, sentence__state__project=request.project)
    firsts = own.filter(parent=None).order_by("pk")
    this = firsts.filter(sentence=pk).first()
    earlier = (firsts.filter(pk__lt=this.pk) if this else firsts).last() or this
    if earlier is None:
        return redirect("review", request.project.name)
    return redirect("revisit", request.project.name, earlier.sentence_id)


@require_POST
@project_view(Role.REVIEWER)
def save(request: ProjectRequest) -> HttpResponse:
    screen, answer = forms.screen_of(request, PURPOSE), forms.posted_answer(request)
    try:
        done, then = _act(request, screen, answer)
    except Refusal as refusal:
        return refused(request, screen, answer, refusal)
    if "HX-Request" not in request.headers:
        return redirect("review", request.project.name)
    previous = None if then or screen.spot_check else _way_back(request, screen)
    if then and (task := task_for(request.user, forms.state_or_404(request, then))):
        response = editor_page(request, task, done=done)
    elif (task := queue.next_task(request.project, request.user)) is None:
        response = _waiting_page(request, done=done, previous=previous)
    elif task.state.pk == whole_number(request.POST, "ahead"):
        response = HttpResponse(done, content_type="text/plain", status=202)  # the browser is showing it already
    else:
        response = editor_page(request, task, done=done, previous=previous)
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
    context = forms.inspection(request, visibility.context_for(request.user, state), answer)
    base = request.POST.get("base", state.sentence.spoken_text).replace("\r\n", "\n")
    return render(request, "review/inspection.html", context | {"base": base, "answer": answer})


@require_safe
@project_view(Role.REVIEWER)
def more_context(request: ProjectRequest, pk: int) -> HttpResponse:
    context = visibility.context_for(request.user, forms.state_or_404(request, pk), WIDE_REACH)
    return render(request, "review/more_context.html", {"context": context})


def _act(request: ProjectRequest, screen: Screen, answer: Answer) -> tuple[str, int | None]:
    """What was done, in words, and the sentence to stay on, if any."""
    project, user, pk, fields = request.project, request.user, screen.sentence_id, request.POST
    comment = fields.get("comment", "")
    match action := fields.get("action", "save"):
        case "save":
            if screen.spot_check:
                gold.attempt(project, user, screen, answer, forms.posted_seconds(request), spot=True)
            else:
                reviews.save_review(project, user, screen, answer, forms.posted_seconds(request))
            if not comment.strip():
                return _("Saved"), None
            discussion.raise_flag(project, user, screen, comment, reason=fields.get("flag_reason", ""))
            return _("Saved, and flagged for discussion"), None
        case "flag":
            discussion.raise_flag(project, user, screen, comment, answer, fields.get("flag_reason", ""))
            return _("Flagged for discussion"), None
        case "exclude":
            exclusions.exclude(project, user, pk, fields.get("reason", ""))
            return _("Excluded"), None
        case "skip":
            queue.skip(user, pk)
            return _("Skipped"), None
        case _repair if action in forms.REPAIRS:
            return _("Repaired"), forms.repair(request, pk)
    raise BadRequest


def refused(request: ProjectRequest, screen: Screen, typed: Answer, refusal: Refusal) -> HttpResponse:
    """The same page again, with the reason and with what was typed."""
    if SentenceState.objects.filter(pk=screen.sentence_id).exists():
        response = editor_page(
            request, queue.Task(forms.state_or_404(request, screen.sentence_id), None), typed, screen, error=refusal
        )
    else:
        response = next_page(request, error=forms.replaced_notice(request))
    response.status_code = refusal.http_status
    return response


def next_page(request: ProjectRequest, **extra: Any) -> HttpResponse:
    task = queue.next_task(request.project, request.user)
    return editor_page(request, task, **extra) if task else _waiting_page(request, **extra)


def _waiting_page(request: ProjectRequest, **extra: Any) -> HttpResponse:
    counts = progress.progress_of(SentenceState.objects.of(request.project))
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
    request: ProjectRequest, task: queue.Task, typed: Answer | None = None, seen: Screen | None = None, **extra: Any
) -> HttpResponse:
    """With `seen`, the sentence as it was shown before, such as after a save that was refused."""
    user, state = request.user, task.state
    history = visibility.visible(user, state, states.history_of(state.pk, request.project.scheme))
    own = reviews.last_of(states.standing(state, history), Kind.REVIEW, user)
    draft, start = _opening(history, state, user, seen)
    if restored := whole_number(request.GET, "restore"):
        start = next((e for e in history if e[0].pk == restored), None)
        if start is None:
            raise PermissionDenied
    screen = Screen(
        state.pk, draft[0].pk if draft else None, own[0].pk if own else None, seen.slot_id if seen else task.slot_id
    )
    screen = replace(
        screen, guideline=guidelines.version(request.project), spot_check=seen.spot_check if seen else task.spot_check
    )
    # Only a conflict, which shows the other tab's answer, moves a refused page on to that answer.
    if seen and typed and not isinstance(extra.get("error"), Conflict):
        screen = replace(screen, parent_id=seen.parent_id)
    answer = typed or (start[1] if start else Answer(state.sentence.spoken_text))
    verdict = reviews.last_of(states.standing(state, history), Kind.VERDICT)
    context = forms.answer_form(
        request, state, visibility.context_for(user, state), answer, draft[1] if draft else None
    ) | {
        "ticket": forms.ticket_for(request, PURPOSE, screen),
        "spot_check": screen.spot_check,
        "draft": draft and draft[0],
        "own": own and own[0],
        "verdict": verdict and verdict[0],
        "unsaved": bool(typed or restored),
        "finals": SentenceState.objects.filter(run__document=state.sentence.document_id, status=Status.FINAL).count(),
    }
    return page(request, "review/editor.html", context | extra)


def _opening(
    history: Sequence[answers.Entry], state: SentenceState, user: User, seen: Screen | None
) -> tuple[answers.Entry | None, answers.Entry | None]:
    """The draft that the person's work is tied to, and the answer that the page opens with: their own latest."""
    own = [
        e
        for e in history
        if user.pk in (e[0].author_id, e[0].asked_by_id) and e[0].kind in (Kind.DRAFT, Kind.REVIEW, Kind.PROPOSAL)
    ]
    if own:
        draft_id = own[-1][0].pk if own[-1][0].kind == Kind.DRAFT else own[-1][0].shown_draft_id
    else:
        draft_id = seen.draft_id if seen else state.draft_id
    draft = next((entry for entry in history if entry[0].pk == draft_id), None)
    return draft, own[-1] if own else draft


def page(request: ProjectRequest, part: str, context: dict[str, Any]) -> HttpResponse:
    return render(request, part if "HX-Request" in request.headers else "review/page.html", context | {"part": part})
