"""What the pages after the first round share. Each shows one sentence on a card."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.views.decorators.cache import never_cache

from annotation import gate
from annotation.answers import Entry
from annotation.models import Annotation, SentenceState, Status
from annotation.reviewing import admission
from annotation.reviewing.reviews import Ticket
from annotation.sentences import states
from annotation.text.shared_edits import edits_in_all
from annotation.web import answer_context, answer_forms, editor_pages, tickets, unsaved_work
from corpus.accounts.access import ProjectRequest, View, project_view
from corpus.base.errors import Conflict, Refusal
from corpus.models import Role
from corpus.projects import guidelines
from corpus.text.records import Answer, AppliedLabel


@dataclass(frozen=True, slots=True)
class ComparedVersion:
    """One of several answers that are shown side by side. What they all share is toned down."""

    row: Annotation
    answer: Answer
    shared_edits: set[tuple[int, int, str]]
    shared_labels: set[AppliedLabel]


def view(page: str, least_role: Role) -> Callable[[View], View]:
    """A post for a sentence that is replaced, withheld or erased is told so."""

    def decorate(handle: View) -> View:
        @wraps(handle)
        def checked(request: ProjectRequest) -> HttpResponseBase:
            if request.project.archived:
                return editor_pages.archived_page(request, purpose=page)
            if request.method == "POST":
                try:
                    answer_forms.state_or_conflict(request, tickets.read(request, page).sentence_id)
                except Conflict as reason:
                    return gone(request, page, reason)
            return handle(request)

        return never_cache(project_view(least_role)(checked))

    return decorate


def gone(request: ProjectRequest, page: str, reason: Conflict) -> HttpResponse:
    """For a post whose sentence this page can no longer show."""
    context = {"purpose": page, "error": reason}
    return refused(editor_pages.render_part(request, "review/replaced.html", context), reason)


def side_by_side(spoken: str, versions: Sequence[Entry]) -> list[ComparedVersion]:
    label_sets = [set(answer.labels) for _row, answer in versions]
    shared_edits = edits_in_all(spoken, [answer.written_text for _row, answer in versions])
    shared_labels = set.intersection(*label_sets) if versions else set()
    return [ComparedVersion(row, answer, shared_edits, shared_labels) for row, answer in versions]


def history(request: ProjectRequest, state: SentenceState) -> list[Entry]:
    """The sentence's current history, as far as this person may see it."""
    current = states.current_history(state, states.history_of(state.pk, request.project.scheme))
    return gate.visible(request.project, request.user, state, current)


def card(
    request: ProjectRequest,
    page: str,
    state: SentenceState,
    ticket: Ticket,
    answer: Answer,
    base: Answer | None,
    **extra: Any,
) -> HttpResponse:
    """`answer` fills the form, and `base` is what a reset goes back to."""
    ticket = replace(ticket, guideline=guidelines.version(request.project))
    context = answer_context.for_form(request, state, ticket, answer, base)
    context |= {"ticket": tickets.sign(request, page, ticket), "purpose": page}
    context["action_name"] = "try-gold" if page == "practice" else page
    template = "adjudicate" if page == "meeting" else page
    return editor_pages.render_part(request, f"review/{template}.html", context | extra)


def none_left(request: ProjectRequest, page: str, **extra: Any) -> HttpResponse:
    if page in ("check", "practice") and not admission.may_work(request.project, request.user):
        return editor_pages.entry_test_page(request, came_to_practise=page == "practice")
    skipped = gate.sentences(request.project).filter(skips__user=request.user)
    if page == "check":
        extra["skipped"] = skipped.filter(status=Status.CHECKING).exclude(review_passes__user=request.user).count()
        extra["for_others"] = gate.sentences(request.project).filter(status=Status.CHECKING).count() - extra["skipped"]
    elif page == "adjudicate":
        extra["for_others"] = gate.sentences(request.project).filter(status=Status.DISPUTED).count()
    elif page == "practice":
        extra["skipped"] = skipped.filter(gate.untried_gold(request.user), status=Status.FINAL).count()
    context = {"purpose": page, "storage_prefix": unsaved_work.storage_prefix(request)}
    return editor_pages.render_part(request, "review/none_left.html", context | extra)


def refused(response: HttpResponse, refusal: Refusal) -> HttpResponse:
    response.status_code = refusal.http_status
    return response
