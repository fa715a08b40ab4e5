"""The review page's key for one more draft."""

from django.http import HttpResponse
from django.views.decorators.http import require_POST

from annotation.reviewing.queue import ReviewTask
from annotation.web import answer_forms, editor_pages, tickets
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Role
from llm_jobs.drafting.redrafting import redraft


@require_POST
@project_view(Role.REVIEWER)
def draft_again(request: ProjectRequest) -> HttpResponse:
    ticket = tickets.read(request, tickets.REVIEW)
    try:
        state = answer_forms.state_or_conflict(request, ticket.sentence_id)
        redraft(request.project, request.user, state)
    except Refusal as refusal:
        return editor_pages.refused(request, ticket, answer_forms.posted_answer(request), refusal)
    return editor_pages.editor_page(
        request, ReviewTask(state, None), seen=ticket, redrafted=True, done=_("Drafted again")
    )
