"""What the pages after the first round share. Each shows one sentence on a card."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.views.decorators.cache import never_cache

from annotation import gate, states
from annotation.answers import Entry
from annotation.edits import edits
from annotation.models import SentenceState, Status
from annotation.reviews import Screen
from annotation.views import editor, forms
from corpus import guidelines
from corpus.access import ProjectRequest, View, project_view
from corpus.models import Role
from corpus.records import Answer
from corpus.refusal import Conflict, Refusal

KEYS = "ABCDEFGHIJK"


def view(page: str, least: Role) -> Callable[[View], View]:
    """A post for a sentence that is replaced, withheld or erased is told so."""

    def decorate(handle: View) -> View:
        @wraps(handle)
        def checked(request: ProjectRequest) -> HttpResponseBase:
            if request.method == "POST" and (
                why := forms.why_gone(request, forms.screen_of(request, page).sentence_id)
            ):
                error = Conflict(why)
                return refused(editor.page(request, "review/replaced.html", {"purpose": page, "error": error}), error)
            return handle(request)

        return never_cache(project_view(least)(checked))

    return decorate


def side_by_side(spoken: str, rivals: Sequence[Entry]) -> list[dict[str, Any]]:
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


def history(request: ProjectRequest, state: SentenceState) -> list[Entry]:
    history = states.standing(state, states.history_of(state.pk, request.project.scheme))
    return gate.visible(request.project, request.user, state, history)


def card(
    request: ProjectRequest,
    page: str,
    state: SentenceState,
    screen: Screen,
    answer: Answer,
    base: Answer | None,
    **extra: Any,
) -> HttpResponse:
    screen = replace(screen, guideline=guidelines.version(request.project))
    context = forms.answer_form(request, state, screen, answer, base)
    context |= {"ticket": forms.ticket_for(request, page, screen), "purpose": page}
    return editor.page(request, f"review/{'adjudicate' if page == 'meeting' else page}.html", context | extra)


def none_left(request: ProjectRequest, page: str, **extra: Any) -> HttpResponse:
    skipped = gate.sentences(request.project).filter(skips__user=request.user)
    if page == "check":
        extra["skipped"] = skipped.filter(status=Status.CHECKING).exclude(fills__user=request.user).count()
        extra["for_others"] = gate.sentences(request.project).filter(status=Status.CHECKING).count() - extra["skipped"]
    elif page == "adjudicate":
        extra["for_others"] = gate.sentences(request.project).filter(status=Status.DISPUTED).count()
    elif page == "practice":
        extra["skipped"] = skipped.filter(gate.untried_gold(request.user), status=Status.FINAL).count()
    return editor.page(request, "review/none_left.html", {"purpose": page, "shelf": forms.shelf(request)} | extra)


def refused(response: HttpResponse, refusal: Refusal) -> HttpResponse:
    response.status_code = refusal.http_status
    return response
