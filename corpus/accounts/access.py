"""Who may do what in a project."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render
from django_htmx.middleware import HtmxDetails

from corpus.base.compiled_queries import compiled_query
from corpus.base.errors import Withheld
from corpus.models import Member, Project, Role, User
from corpus.projects.projects import NAME

View = Callable[..., HttpResponseBase]


class SignedInRequest(HttpRequest):
    user: User
    htmx: HtmxDetails


class ProjectRequest(SignedInRequest):
    project: Project
    role: Role


@compiled_query
def _named(name: str) -> QuerySet[Project]:
    return Project.objects.filter(name=name)


@compiled_query
def _roles(project: int, user: int) -> QuerySet[Member, int]:
    return Member.objects.filter(project=project, user=user, removed=False).values_list("role", flat=True)


def role_of(user: User, project: Project) -> Role | None:
    if not user.is_active:
        return None
    if user.is_superuser:
        return Role.ADMIN
    return next(map(Role, _roles(project.pk, user.pk)), None)


def has_role(user: User, project: Project, least: Role) -> bool:
    return (role_of(user, project) or 0) >= least


def projects_of(user: User) -> QuerySet[Project]:
    return (
        Project.objects.all()
        if user.is_superuser
        else Project.objects.filter(members__user=user, members__removed=False)
    )


def people_with(project: Project, least: Role) -> QuerySet[User]:
    members = Member.objects.filter(project=project, role__gte=least, removed=False).values("user")
    return User.objects.filter(Q(is_superuser=True) | Q(pk__in=members), is_active=True)


def admit(request: ProjectRequest, name: str, least: Role) -> None:
    """Checks the person's role in the project, and puts both on the request."""
    project = next(iter(_named(name)), None) if NAME.fullmatch(name) else None
    role = role_of(request.user, project) if project else None
    if project is None or role is None:
        raise Http404  # an outsider does not learn which projects exist
    request.project, request.role = project, role
    if role < least:
        raise PermissionDenied


def project_view(least: Role) -> Callable[[View], View]:
    """For a view under /projects/NAME/."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: ProjectRequest, name: str, **kwargs: Any) -> HttpResponseBase:
            admit(request, name, least)
            try:
                return view(request, **kwargs)
            except Withheld as reason:
                return render(request, "withheld.html", {"reason": reason}, status=reason.http_status)

        return checked

    return decorate


def roles(request: HttpRequest) -> dict[str, bool]:
    """For templates, which only choose what to offer; each view checks for itself."""
    role = getattr(request, "role", 0)
    return {"is_senior": role >= Role.SENIOR, "is_lead": role >= Role.LEAD, "is_admin": role >= Role.ADMIN}
