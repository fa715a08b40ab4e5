"""The Update button beside a large project's stored figures."""

from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from corpus.accounts.access import ProjectRequest, always, project_view
from corpus.models import Role
from corpus.web.params import whole_number
from evaluation.dashboards import cache


@require_POST
@project_view(Role.LEAD, while_archived=always)
def renew(request: ProjectRequest) -> HttpResponse:
    cache.renew(request.project, request.user, whole_number(request.POST, "summary"))
    next_url = request.POST.get("next", "")
    if next_url.startswith("/") and url_has_allowed_host_and_scheme(next_url, allowed_hosts=None):
        return redirect(next_url)
    return redirect(request.project)
