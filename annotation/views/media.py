"""Serves a document's recording to those who may hear it."""

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from annotation import gate
from annotation.web import recordings
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.errors import Withheld
from corpus.base.i18n import _
from corpus.models import Role


@require_safe
@project_view(Role.REVIEWER)
def recording(request: ProjectRequest, pk: int) -> HttpResponseBase:
    document = get_object_or_404(gate.documents(request.project).exclude(media=""), pk=pk)
    if not gate.may_hear(request.project, request.role, document):
        raise Withheld(
            _("The recording contains a sentence that was excluded as sensitive, so only seniors can hear it.")
        )
    return recordings.serve(request, document.media)
