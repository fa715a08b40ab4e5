"""The review page."""

from typing import Any

from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import replace_url

from annotation import discussion, exclusions, progress, queue, reviews, states, visibility
from annotation.models import Annotation, Kind, SentenceState, Status
from annotation.views import forms
from corpus.access import ProjectRequest, project_view
from corpus.language import _
from corpus.models import Role
from corpus.records import MAX_SENTENCE, Answer
from corpus.refusal import Conflict, Refusal

PURPOSE = "review"


def state_or_404(request: ProjectRequest, pk: int) -> SentenceState:
    return get_object_or_404(SentenceState.objects.of(request.project).select_related("sentence__document"), pk=pk)


@never_cache
@require_safe
@project_view(Role.REVIEWER)
def review(request: ProjectRequest) -> HttpResponse:
    return _next(request)


@never_cache
@require_safe
@project_view(Role.REVIEWER)
def revisit(request: ProjectRequest, pk: int) -> HttpResponse:
    state = state_or_404(request, pk)
    if not visibility.may_review(request.user, state):
        return redirect("sentence", request.project.name, pk)
    return _editor(request, state)


@require_safe
@project_view(Role.REVIEWER)
def back(request: ProjectRequest, pk: int = 0) -> HttpResponse:
    """Opens the sentence that the person reviewed before this one."""
    firsts = Annotation.objects.filter(
        author=request.user, kind=Kind.REVIEW, parent=None, sentence__state__project=request.project
    ).order_by("pk")
    this = firsts.filter(sentence=pk).first()
    earlier = (firsts.filter(pk__lt=this.pk) if this else firsts).last() or this
    if earlier is None:
        return redirect("review", request.project.name)
    return redirect("revisit", request.project.name, earlier.sentence_id)


@require_POST
@project_view(Role.REVIEWER)
def save(request: ProjectRequest) -> HttpResponse:
    screen = forms.posted_screen(request, PURPOSE)
    answer = forms.posted_answer(request)
    try:
        done = _act(request, screen, answer)
    except Refusal as refusal:
        conflict = isinstance(refusal, Conflict)
        response = _editor(request, state_or_404(request, screen.sentence_id), answer, screen, refusal)
        response.status_code = 409 if conflict else 400
        return response
    if "HX-Request" not in request.headers:
        return redirect("review", request.project.name)
    return replace_url(_next(request, done), reverse("review", args=[request.project.name]))


@require_POST
@project_view(Role.REVIEWER)
def stop(request: ProjectRequest) -> HttpResponse:
    queue.hand_back(request.project, request.user)
    return redirect(request.project)


@require_POST
@project_view(Role.REVIEWER)
def live_diff(request: ProjectRequest, pk: int) -> HttpResponse:
    spoken = state_or_404(request, pk).sentence.spoken_text
    written = request.POST.get("written_text", "")[:MAX_SENTENCE].strip()
    return render(request, "review/diff.html", {"spoken": spoken, "written": written})


def _act(request: ProjectRequest, screen: reviews.Screen, answer: Answer) -> str:
    project, user, comment = request.project, request.user, request.POST.get("comment", "")
    match request.POST.get("action", "save"):
        case "save":
            reviews.save_review(project, user, screen, answer, forms.posted_seconds(request))
            if not comment.strip():
                return _("Saved")
            discussion.raise_flag(project, user, screen, comment)
            return _("Saved, and flagged for discussion")
        case "flag":
            discussion.raise_flag(project, user, screen, comment, answer)
            return _("Flagged for discussion")
        case "exclude":
            exclusions.exclude(project, user, screen.sentence_id, request.POST.get("reason", ""))
            return _("Excluded")
    raise BadRequest


def _next(request: ProjectRequest, done: str = "") -> HttpResponse:
    if state := queue.next_sentence(request.project, request.user):
        return _editor(request, state, done=done)
    everything = progress.progress_of(SentenceState.objects.of(request.project))
    return _page(
        request, "review/waiting.html", {"wait": queue.wait(request.project), "progress": everything, "done": done}
    )


def _editor(
    request: ProjectRequest,
    state: SentenceState,
    typed: Answer | None = None,
    seen: reviews.Screen | None = None,
    error: Refusal | None = None,
    done: str = "",
) -> HttpResponse:
    """With `typed` and `seen`, the same page again after a save that was refused."""
    scheme = request.project.scheme
    history = states.history_of(state.pk, scheme)
    own = reviews.last_of(history, Kind.REVIEW, request.user)
    draft_id = seen.draft_id if seen else own[0].shown_draft_id if own else state.draft_id
    draft = next((entry for entry in history if entry[0].pk == draft_id), None)
    # Only a conflict, which shows the other tab's answer, moves the page on to that answer.
    if seen is None or isinstance(error, Conflict):
        seen = reviews.Screen(state.pk, draft_id, own[0].pk if own else None)
    start = own or draft
    answer = typed or (start[1] if start else Answer(state.sentence.spoken_text))
    finals = SentenceState.objects.filter(run__document=state.sentence.document_id, status=Status.FINAL)
    context = forms.answer_form(state, answer, scheme) | {
        "ticket": forms.ticket_for(request, PURPOSE, seen),
        "context": visibility.context_for(request.user, state),
        "draft": draft and draft[0],
        "own": own and own[0],
        "finals": finals.count(),
        "error": error,
        "done": done,
    }
    return _page(request, "review/editor.html", context)


def _page(request: ProjectRequest, part: str, context: dict[str, Any]) -> HttpResponse:
    return render(request, part if "HX-Request" in request.headers else "review/page.html", context | {"part": part})
