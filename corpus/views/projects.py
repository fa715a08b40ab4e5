"""The list of projects, and a new project."""

from pathlib import PurePath

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render

from corpus.accounts.access import ProjectRequest, SignedInRequest, project_view, projects_of
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Role
from corpus.projects.projects import create_project
from corpus.text import schemes
from corpus.text.decoding import validate_file_size


def home(request: SignedInRequest) -> HttpResponse:
    return render(request, "projects/list.html", {"projects": projects_of(request.user)})


@project_view(Role.REVIEWER)
def project_menu(request: ProjectRequest) -> HttpResponse:
    return render(request, "shell/project_menu.html", {"projects": projects_of(request.user)})


def new_project(request: SignedInRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied
    error = None
    if request.method == "POST":
        try:
            project = create_project(request.POST.get("name", ""), _chosen_scheme(request))
        except Refusal as refusal:
            error = refusal
        else:
            return redirect(project)
    context = {"error": error, "schemes": map(schemes.shipped, schemes.SHIPPED)}
    return render(request, "projects/new.html", context, status=400 if error else 200)


def _chosen_scheme(request: SignedInRequest) -> schemes.Scheme:
    name = request.POST.get("scheme", "")
    if name in schemes.SHIPPED:
        return schemes.shipped(name)
    file = request.FILES.get("scheme_file")
    if file is None:
        raise Refusal(_("Choose a label scheme, or a file that holds your own."))
    validate_file_size(file.size or 0)
    return schemes.read_scheme(file.read(), PurePath(file.name or "").stem)
