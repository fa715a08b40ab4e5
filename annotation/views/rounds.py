"""The pages after the first round: checking, adjudicating, the meeting, and practice on gold sentences."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from annotation import adjudication, answers, discussion, gold, queue, reviews, states, visibility
from annotation.answers import Entry
from annotation.edits import edits
from annotation.models import Kind, SentenceState, Status
from annotation.reviews import Screen
from annotation.views import editor, forms
from corpus import guidelines
from corpus.access import ProjectRequest, project_view
from corpus.language import _
from corpus.models import Role
from corpus.records import Answer
from corpus.refusal import Conflict, Refusal
from corpus.views.fields import whole_number

KEYS = "ABCDEFGHIJK"


@never_cache
@project_view(Role.REVIEWER)
def second_round(request: ProjectRequest) -> HttpResponse:
    project, user, done = request.project, request.user, ""
    if request.method == "POST":
        screen, typed = forms.screen_of(request, "check"), forms.posted_answer(request)
        if forms.is_replaced(request, screen.sentence_id):
            return _replaced(request, "check")
        try:
            if request.POST.get("action") == "skip":
                queue.skip(user, screen.sentence_id)
            else:
                questions = [f"wrong{n}" not in request.POST for n in (1, 2, 3)]
                adjudication.check(project, user, screen, questions, typed, forms.posted_seconds(request))
                done = _("Saved")
        except Refusal as refusal:
            return _refused(
                _check_page(request, forms.state_or_404(request, screen.sentence_id), typed, error=refusal), refusal
            )
    task = queue.next_task(project, user, second_round=True)
    return _check_page(request, task.state, done=done) if task else _none_left(request, "check", done=done)


def _check_page(
    request: ProjectRequest, state: SentenceState, typed: Answer | None = None, **extra: Any
) -> HttpResponse:
    review = reviews.last_of(_history(request, state), Kind.REVIEW)
    answer = review[1] if review else Answer(state.sentence.spoken_text)
    screen = Screen(state.pk, parent_id=review[0].pk if review else None)
    return _card(request, "check", state, screen, typed or answer, answer, unsaved=bool(typed), **extra)


@never_cache
@project_view(Role.SENIOR)
def adjudicate(request: ProjectRequest) -> HttpResponse:
    waiting = adjudication.disputes(request.project, request.user)
    return _rulings(request, "adjudicate", list(waiting.values_list("pk", flat=True)))


@never_cache
@project_view(Role.REVIEWER)
def meeting(request: ProjectRequest) -> HttpResponse:
    flagged = discussion.open_flags(request.project, request.user).filter(status=Status.FLAGGED)
    flagged = visibility.listable(flagged, request.user, request.role)
    return _rulings(request, "meeting", list(flagged.values_list("pk", flat=True)))


def _rulings(request: ProjectRequest, page: str, waiting: list[int]) -> HttpResponse:
    """Steps through the waiting sentences. `at` in the address picks one; a ruling moves on to the one after."""
    at, done = whole_number(request.GET, "at"), ""
    if request.method == "POST":
        screen = forms.screen_of(request, page)
        if forms.is_replaced(request, screen.sentence_id):
            return _replaced(request, page)
        state = forms.state_or_404(request, screen.sentence_id)
        try:
            done = _rule(request, state, screen)
        except Refusal as refusal:
            typed = forms.posted_answer(request)
            return _refused(
                _ruling_page(request, page, forms.state_or_404(request, state.pk), waiting, typed, error=refusal),
                refusal,
            )
        index = waiting.index(state.pk) if state.pk in waiting else -1
        at = waiting[(index + 1) % len(waiting)] if waiting else 0
        waiting = [pk for pk in waiting if pk != state.pk or not done]
    if not waiting:
        return _none_left(request, page, done=done)
    state = forms.state_or_404(request, at if at in waiting else waiting[0])
    return _ruling_page(request, page, state, waiting, done=done)


def _rule(request: ProjectRequest, state: SentenceState, screen: Screen) -> str:
    action = request.POST.get("action", "save")
    if action == "skip":
        return ""
    rivals = _rivals(request, state)
    if action == "tie" and rivals:
        answer = adjudication.tie_winner(state.sentence.spoken_text, rivals)[1]
    elif action == "save":
        answer = forms.posted_answer(request)
    elif picked := [answer for row, answer in rivals if action == f"pick:{row.pk}"]:
        answer = picked[0]
    elif action.startswith("pick:"):
        raise Conflict(_("That version has been changed meanwhile. Look again."))
    else:
        raise BadRequest
    why, seconds = request.POST.get("why", ""), forms.posted_seconds(request)
    adjudication.rule(request.project, request.user, screen, answer, why, seconds, all_right=action == "tie")
    return _("Saved")


def _rivals(request: ProjectRequest, state: SentenceState) -> list[Entry]:
    history = _history(request, state)
    rivals = states.versions(history)
    if verdict := reviews.last_of(history, Kind.VERDICT):
        rivals = [verdict, *(entry for entry in rivals if not answers.agree(entry[1], verdict[1]))]
    proposals = {row.author_id: (row, answer) for row, answer in history if row.kind == Kind.PROPOSAL and state.flag_id}
    drafts = [entry for entry in history if entry[0].pk == state.draft_id and state.flag_id]
    for entry in (*proposals.values(), *drafts):
        if not any(answers.agree(entry[1], other) for _row, other in rivals):
            rivals.append(entry)
    return rivals[: len(KEYS)]


def _ruling_page(
    request: ProjectRequest,
    page: str,
    state: SentenceState,
    waiting: list[int],
    typed: Answer | None = None,
    **extra: Any,
) -> HttpResponse:
    spoken, rivals = state.sentence.spoken_text, _rivals(request, state)
    verdict = reviews.last_of(_history(request, state), Kind.VERDICT)
    screen = Screen(
        state.pk, None if state.blind else state.draft_id, verdict[0].pk if verdict else None, flag_id=state.flag_id
    )
    start = rivals[0][1] if rivals else Answer(spoken)
    index = waiting.index(state.pk) if state.pk in waiting else 0
    if state.flag:
        discussion.mark_read(request.user, state)
        extra["comments"] = state.flag.comments.select_related("author")
    extra |= {
        "versions": _side_by_side(spoken, rivals),
        "tie": KEYS[rivals.index(adjudication.tie_winner(spoken, rivals))] if len(rivals) > 1 else "",
        "place": f"{index + 1} / {len(waiting)}",
        "earlier": waiting[index - 1] if waiting else 0,
        "later": waiting[(index + 1) % len(waiting)] if waiting else 0,
        "verdict": verdict and verdict[0],
    }
    return _card(request, page, state, screen, typed or start, start, unsaved=bool(typed), **extra)


def _side_by_side(spoken: str, rivals: Sequence[Entry]) -> list[dict[str, Any]]:
    """Each version, with the edits and labels that all versions share, so that the others can stand out."""
    made = [
        {(edit.start, edit.end, edit.new) for edit in edits(spoken, answer.written_text)} for _row, answer in rivals
    ]
    shared = set.intersection(*made) if len(made) > 1 else set()
    agreed = set.intersection(*(set(answer.tags) for _row, answer in rivals)) if rivals else set()
    return [
        {"key": key, "row": row, "answer": answer, "shared": shared, "agreed": agreed, "data": forms.as_json(answer)}
        for key, (row, answer) in zip(KEYS, rivals, strict=False)
    ]


@never_cache
@require_safe
@project_view(Role.REVIEWER)
def practice(request: ProjectRequest) -> HttpResponse:
    state = gold.untried(request.project, request.user).first()
    if state is None:
        return _none_left(request, "practice")
    draft = next((entry for entry in _history(request, state) if entry[0].pk == state.draft_id), None)
    answer = draft[1] if draft else Answer(state.sentence.spoken_text)
    return _card(request, "practice", state, Screen(state.pk, draft[0].pk if draft else None), answer, answer)


@require_POST
@project_view(Role.REVIEWER)
def try_gold(request: ProjectRequest) -> HttpResponse:
    """Shows the person's answer beside the gold one."""
    screen, typed = forms.screen_of(request, "practice"), forms.posted_answer(request)
    if forms.is_replaced(request, screen.sentence_id):
        return _replaced(request, "practice")
    state, scheme = forms.state_or_404(request, screen.sentence_id), request.project.scheme
    if request.POST.get("action") == "skip":
        queue.skip(request.user, state.pk)
        return redirect("practice", request.project.name)
    try:
        gold.attempt(request.project, request.user, screen, typed, forms.posted_seconds(request), spot=False)
    except Refusal as refusal:
        return _refused(_card(request, "practice", state, screen, typed, None, unsaved=True, error=refusal), refusal)
    own = reviews.last_of(_history(request, state), Kind.PRACTICE, request.user)
    if own is None or state.final is None:
        raise PermissionDenied
    right = (state.final, answers.answer_of(state.final, scheme))
    context = {"sentence": state.sentence, "versions": _side_by_side(state.sentence.spoken_text, [own, right])}
    context |= {"same_labels": own[1].tags == right[1].tags, "same": answers.agree(own[1], right[1])}
    return editor.page(request, "review/feedback.html", context)


def _history(request: ProjectRequest, state: SentenceState) -> list[Entry]:
    history = states.standing(state, states.history_of(state.pk, request.project.scheme))
    return visibility.visible(request.user, state, history)


def _card(
    request: ProjectRequest,
    page: str,
    state: SentenceState,
    screen: Screen,
    answer: Answer,
    base: Answer | None,
    **extra: Any,
) -> HttpResponse:
    screen = replace(screen, guideline=guidelines.version(request.project))
    context = forms.answer_form(request, state, visibility.context_for(request.user, state), answer, base)
    context |= {"ticket": forms.ticket_for(request, page, screen), "purpose": page}
    return editor.page(request, f"review/{'adjudicate' if page == 'meeting' else page}.html", context | extra)


def _none_left(request: ProjectRequest, page: str, **extra: Any) -> HttpResponse:
    skipped = SentenceState.objects.filter(project=request.project, skips__user=request.user)
    if page == "check":
        extra["skipped"] = skipped.filter(status=Status.CHECKING).exclude(fills__user=request.user).count()
    elif page == "practice":
        extra["skipped"] = skipped.filter(visibility.untried_gold(request.user), status=Status.FINAL).count()
    return editor.page(request, "review/none_left.html", {"purpose": page, "shelf": forms.shelf(request)} | extra)


def _replaced(request: ProjectRequest, page: str) -> HttpResponse:
    context = {"purpose": page, "error": forms.replaced_notice(request)}
    response = editor.page(request, "review/replaced.html", context)
    response.status_code = Conflict.http_status
    return response


def _refused(response: HttpResponse, refusal: Refusal) -> HttpResponse:
    response.status_code = refusal.http_status
    return response
