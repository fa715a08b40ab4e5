"""What the pages after the first round share. Each shows one sentence on a card."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.views.decorators.cache import never_cache

from annotation import gate
from annotation.answers import Entry
from annotation.models import SentenceState, Status
from annotation.reviewing.reviews import Ticket
from annotation.sentences import states
from annotation.text.edits import edits
from annotation.web import answer_forms, editor_pages, tickets
from corpus.accounts.access import ProjectRequest, View, project_view
from corpus.base.errors import Conflict, Refusal
from corpus.models import Role
from corpus.projects import guidelines
from corpus.text.records import Answer

KEYS = "ABCDEFGHIJK"


def view(page: str, least: Role) -> Callable[[View], View]:
    """A post for a sentence that is replaced, withheld or erased is told so."""

    def decorate(handle: View) -> View:
        @wraps(handle)
        def checked(request: ProjectRequest) -> HttpResponseBase:
            if request.method == "POST" and (
                why := answer_forms.why_gone(request, tickets.read(request, page).sentence_id)
            ):
                error = Conflict(why)
                return refused(
                    editor_pages.render_part(request, "review/replaced.html", {"purpose": page, "error": error}), error
                )
            return handle(request)

        return never_cache(project_view(least)(checked))

    return decorate


def side_by_side(spoken: str, rivals: Sequence[Entry]) -> list[dict[str, Any]]:
    """Each version, with the edits and labels that all versions share, so that the others can stand out."""
    made = [
        {(edit.start, edit.end, edit.new) for edit in edits(spoken, answer.written_text)} for _row, answer in rivals
    ]
    shared = set.intersection(*made) if len(made) > 1 else set()
    agreed = set.intersection(*(set(answer.labels) for _row, answer in rivals)) if rivals else set()
    return [
        {
            "key": key,
            "row": row,
            "answer": answer,
            "shared": shared,
            "agreed": agreed,
            "data": answer_forms.as_json(answer),
        }
        for key, (row, answer) in zip(KEYS, rivals, strict=False)
    ]


def history(request: ProjectRequest, state: SentenceState) -> list[Entry]:
    history = states.current_history(state, states.history_of(state.pk, request.project.scheme))
    return gate.visible(request.project, request.user, state, history)


def card(
    request: ProjectRequest,
    page: str,
    state: SentenceState,
    ticket: Ticket,
    answer: Answer,
    base: Answer | None,
    **extra: Any,
) -> HttpResponse:
    ticket = replace(ticket, guideline=guidelines.version(request.project))
    context = answer_forms.answer_form(request, state, ticket, answer, base)
    context |= {"ticket": tickets.sign(request, page, ticket), "purpose": page}
    return editor_pages.render_part(
        request, f"review/{'adjudicate' if page == 'meeting' else page}.html", context | extra
    )


def none_left(request: ProjectRequest, page: str, **extra: Any) -> HttpResponse:
    skipped = gate.sentences(request.project).filter(skips__user=request.user)
    if page == "check":
        extra["skipped"] = skipped.filter(status=Status.CHECKING).exclude(review_passes__user=request.user).count()
        extra["for_others"] = gate.sentences(request.project).filter(status=Status.CHECKING).count() - extra["skipped"]
    elif page == "adjudicate":
        extra["for_others"] = gate.sentences(request.project).filter(status=Status.DISPUTED).count()
    elif page == "practice":
        extra["skipped"] = skipped.filter(gate.untried_gold(request.user), status=Status.FINAL).count()
    return editor_pages.render_part(
        request, "review/none_left.html", {"purpose": page, "shelf": answer_forms.shelf(request)} | extra
    )


def refused(response: HttpResponse, refusal: Refusal) -> HttpResponse:
    response.status_code = refusal.http_status
    return response
