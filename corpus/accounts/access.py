"""Who may do what in a project."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import BigIntegerField, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import redirect, render
from django.utils.encoding import escape_uri_path
from django_htmx.middleware import HtmxDetails

from corpus.base.compiled_queries import compiled_query
from corpus.base.errors import Archived, Withheld
from corpus.models import Member, Project, Role, User
from corpus.projects.projects import project_named

View = Callable[..., HttpResponseBase]

READING_METHODS = ("GET", "HEAD", "OPTIONS")


# These three only tell the type checker what the middleware and `require_role` add to a request.
class HtmxRequest(HttpRequest):
    htmx: HtmxDetails


class SignedInRequest(HtmxRequest):
    user: User


class ProjectRequest(SignedInRequest):
    project: Project
    role: Role


@compiled_query
def _member_roles(project: int, user: int) -> QuerySet[Member, int]:
    return Member.objects.filter(project=project, user=user, removed=False).values_list("role", flat=True)


def role_of(user: User, project: Project) -> Role | None:
    if not user.is_active:
        return None
    if user.is_superuser:
        return Role.ADMIN
    roles = _member_roles(project.pk, user.pk)
    return Role(roles[0]) if roles else None


def has_role(user: User, project: Project, minimum_role: Role) -> bool:
    role = role_of(user, project)
    return role is not None and role >= minimum_role


def projects_of(user: User) -> QuerySet[Project]:
    if user.is_superuser:
        return Project.objects.all()
    return Project.objects.filter(members__user=user, members__removed=False)


def users_with_role(project: Project, minimum_role: Role) -> QuerySet[User]:
    members = Member.objects.filter(project=project, role__gte=minimum_role, removed=False).values("user")
    return User.objects.filter(Q(is_superuser=True) | Q(pk__in=members), is_active=True)


def require_role(request: ProjectRequest, name: str, minimum_role: Role) -> None:
    """Checks the person's role in the project, and puts both on the request."""
    project = project_named(name)
    role = role_of(request.user, project) if project else None
    if project is None or role is None:
        raise Http404  # an outsider does not learn which projects exist
    request.project, request.role = project, role
    if role < minimum_role:
        raise PermissionDenied


def always(_request: ProjectRequest) -> bool:
    return True


def never(_request: ProjectRequest) -> bool:
    return False


def refuse_change_if_archived(request: ProjectRequest, is_allowed: Callable[[ProjectRequest], bool]) -> None:
    if request.project.archived and request.method not in READING_METHODS and not is_allowed(request):
        raise Archived


def project_view(
    minimum_role: Role, while_archived: Callable[[ProjectRequest], bool] = never
) -> Callable[[View], View]:
    """Decorates a view under /projects/NAME/: requires the role, and shows a page for text that is withheld.

    An archived project takes only the posts that `while_archived` allows."""

    def decorate(view: View) -> View:
        @wraps(view)
        def view_with_role(request: ProjectRequest, name: str, **kwargs: Any) -> HttpResponseBase:
            require_role(request, name, minimum_role)
            if kwargs.get("pk", 0) > BigIntegerField.MAX_BIGINT:  # SQLite would raise an error
                raise Http404
            if name != request.project.name and _opens_a_page(request):
                return _to_current_name(request, name)
            try:
                refuse_change_if_archived(request, while_archived)
                return view(request, **kwargs)
            except Withheld as reason:
                return render(request, "withheld.html", {"reason": reason}, status=reason.http_status)
            except Archived as reason:
                return _archived_response(request, reason)

        return view_with_role

    return decorate


def _opens_a_page(request: ProjectRequest) -> bool:
    """Anything else is answered under a former name too, since a script may not follow a redirect."""
    return request.method == "GET" and "text/html" in request.headers.get("Accept", "") and not request.htmx


def _to_current_name(request: ProjectRequest, former_name: str) -> HttpResponse:
    """Not permanent: the project may get that name back."""
    former, current = (escape_uri_path(f"/projects/{name}/") for name in (former_name, request.project.name))
    return redirect(request.get_full_path().replace(former, current, 1))


def _archived_response(request: ProjectRequest, reason: Archived) -> HttpResponse:
    if request.headers.get("Accept") == "application/json":
        return JsonResponse({"error": str(reason)}, status=reason.http_status)
    return render(request, "projects/archived.html", {"reason": reason}, status=reason.http_status)


def role_flags(request: HttpRequest) -> dict[str, bool]:
    """A context processor. Templates only choose what to offer; each view checks for itself."""
    role = getattr(request, "role", 0)
    return {"is_senior": role >= Role.SENIOR, "is_lead": role >= Role.LEAD, "is_admin": role >= Role.ADMIN}
