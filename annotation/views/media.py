from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import MissingFileError, StaticFile

from annotation import gate
from corpus import media
from corpus.access import ProjectRequest, project_view
from corpus.language import _
from corpus.models import Role
from corpus.refusal import Withheld


@require_safe
@project_view(Role.REVIEWER)
def recording(request: ProjectRequest, pk: int) -> HttpResponseBase:
    """Whole or by range, so that a browser can go straight to a sentence."""
    document = get_object_or_404(gate.documents(request.project).exclude(media=""), pk=pk)
    if not gate.may_hear(request.project, request.role, document):
        raise Withheld(_("The recording holds a sentence that was excluded as sensitive, so only seniors can hear it."))
    kind = media.PLAYABLE.get(media.suffix_of(document.media), "application/octet-stream")
    try:
        file = StaticFile(str(media.path_of(document.media)), [("Content-Type", kind), ("Accept-Ranges", "bytes")])
    except MissingFileError as error:
        raise Http404 from error
    response: HttpResponseBase = WhiteNoiseMiddleware.serve(file, request)
    return response
