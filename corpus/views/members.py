"""A project's people: invitations, roles and password links."""

from urllib.parse import urlsplit

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from corpus.accounts import links, users
from corpus.accounts.access import ProjectRequest, project_view
from corpus.base.i18n import _
from corpus.models import Link, Role
from corpus.models.people import MEMBER_ROLES
from corpus.web.account_forms import RoleForm


@project_view(Role.LEAD)
def members(request: ProjectRequest) -> HttpResponse:
    return _page(request)


def _page(request: ProjectRequest, refused: RoleForm | None = None) -> HttpResponse:
    rows = request.project.members.select_related("user").order_by("removed", "-role", "user__username")
    invitations = request.project.links.filter(kind=Link.Kind.INVITATION, expires_at__gt=timezone.now())
    context = {
        "members": [(row, refused if refused and refused.member == row else RoleForm(request, row)) for row in rows],
        "refused": refused,
        "roles": MEMBER_ROLES,
        "invitations": invitations.select_related("issuer").order_by("pk"),
        "issued": request.session.pop("issued_link", None),
        "local_only": urlsplit(links.site_address(request)).hostname in links.OWN_MACHINE,
    }
    return render(request, "projects/members.html", context, status=refused.http_status if refused else 200)


@require_POST
@project_view(Role.LEAD)
def invite(request: ProjectRequest) -> HttpResponse:
    role = _posted_role(request)
    path = links.issue(Link.Kind.INVITATION, project=request.project, role=role, issuer=request.user)
    return _show(request, path, _("Send this link to one new {role}. It works once, for 7 days.", role=role.label))


@require_POST
@project_view(Role.LEAD)
def withdraw_invitation(request: ProjectRequest, pk: int) -> HttpResponse:
    if request.project.links.filter(kind=Link.Kind.INVITATION, pk=pk).delete()[0]:
        messages.success(request, _("The invitation is withdrawn."))
    else:
        messages.info(request, _("That invitation had been used or withdrawn already. Check below who has joined."))
    return redirect("members", request.project.name)


@require_POST
@project_view(Role.LEAD)
def change_role(request: ProjectRequest, pk: int) -> HttpResponse:
    member = get_object_or_404(request.project.members, pk=pk)
    if member.role >= request.role:
        raise PermissionDenied
    form = RoleForm(request, member, request.POST)
    if not form.save():
        return _page(request, form)
    member.refresh_from_db()
    if member.removed:
        messages.info(request, _("{name} is removed. All their work stays.", name=member.user))
    else:
        messages.success(request, _("{name} is now a {role}.", name=member.user, role=Role(member.role).label))
    return redirect("members", request.project.name)


@require_POST
@project_view(Role.LEAD)
def reset_password(request: ProjectRequest, pk: int) -> HttpResponse:
    member = get_object_or_404(request.project.members, pk=pk)
    user = member.user
    if member.removed:
        messages.info(request, _("{name} is removed. All their work stays.", name=user))
        return redirect("members", request.project.name)
    if not users.may_reset(request.user, user):
        messages.error(request, _("{name} has roles beyond your own projects, so ask an admin.", name=user))
        return redirect("members", request.project.name)
    path = links.issue(Link.Kind.PASSWORD, user=user, issuer=request.user)
    return _show(
        request, path, _("Send this link to {name}, to choose a password. It works once, for 2 days.", name=user)
    )


def _posted_role(request: ProjectRequest) -> Role:
    for role in MEMBER_ROLES:
        if request.POST.get("role") == role.name.lower():
            return role
    raise BadRequest


def _show(request: ProjectRequest, path: str, purpose: str) -> HttpResponse:
    request.session["issued_link"] = {"url": links.site_address(request) + path, "purpose": purpose}
    return redirect("members", request.project.name)
