"""A lead takes back what the rule has settled."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from annotation.reviewing import settlements
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.i18n import _
from corpus.models import Role
from corpus.web.params import whole_number


@require_POST
@project_view(Role.LEAD)
def recall(request: ProjectRequest) -> HttpResponse:
    count = settlements.recall(request.project, request.user, whole_number(request.POST, "last_settlement"))
    messages.info(request, _("Sentences that now wait for a ruling: {n}.", n=count))
    return redirect("process", request.project.name)
