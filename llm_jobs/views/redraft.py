from django.http import HttpResponse
from django.views.decorators.http import require_POST

from annotation.queue import Task
from annotation.views import editor, forms
from corpus.access import ProjectRequest, project_view
from corpus.language import _
from corpus.models import Role
from corpus.refusal import Refusal
from llm_jobs.redrafting import redraft


@require_POST
@project_view(Role.REVIEWER)
def draft_again(request: ProjectRequest) -> HttpResponse:
    screen = forms.screen_of(request, editor.PURPOSE)
    try:
        state = forms.state_or_conflict(request, screen.sentence_id)
        redraft(request.project, request.user, state)
    except Refusal as refusal:
        return editor.refused(request, screen, forms.posted_answer(request), refusal)
    return editor.editor_page(request, Task(state, None), seen=screen, redrafted=True, done=_("Drafted again"))
