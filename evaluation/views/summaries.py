from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from corpus.accounts.access import ProjectRequest, project_view
from corpus.models import Role
from corpus.web.params import whole_number
from evaluation.dashboards import cache


@require_POST
@project_view(Role.LEAD)
def renew(request: ProjectRequest) -> HttpResponse:
    cache.renew(request.project, request.user, whole_number(request.POST, "summary"))
    page = request.POST.get("next", "")
    return redirect(page if page.startswith("/") and url_has_allowed_host_and_scheme(page, None) else request.project)
