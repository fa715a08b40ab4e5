"""A project's people: invitations, roles and password links."""

from urllib.parse import urlsplit

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from corpus.accounts import confirmation, one_time_links, users
from corpus.accounts.access import ProjectRequest, always, project_view
from corpus.base.i18n import _
from corpus.models import Link, Role
from corpus.models.people import MEMBER_ROLES
from corpus.web.account_forms import RoleForm


@project_view(Role.LEAD)
def members(request: ProjectRequest) -> HttpResponse:
    return _render_page(request)


def _render_page(request: ProjectRequest, refused_form: RoleForm | None = None) -> HttpResponse:
    rows = []
    for member in request.project.members.select_related("user").order_by("removed", "-role", "user__username"):
        if refused_form and refused_form.member == member:
            rows.append((member, refused_form))
        else:
            rows.append((member, RoleForm(request, member)))
    invitations = request.project.links.filter(kind=Link.Kind.INVITATION, expires_at__gt=timezone.now())
    context = {
        "members": rows,
        "refused_form": refused_form,
        "roles": MEMBER_ROLES,
        "invitations": invitations.select_related("issuer").order_by("pk"),
        "issued": request.session.pop("issued_link", None),
        "local_only": urlsplit(one_time_links.site_address(request)).hostname in one_time_links.LOCAL_HOSTS,
    }
    return render(request, "projects/members.html", context, status=refused_form.http_status if refused_form else 200)


@require_POST
@project_view(Role.LEAD, while_archived=always)
def invite(request: ProjectRequest) -> HttpResponse:
    role = _posted_role(request)
    path = one_time_links.issue(Link.Kind.INVITATION, project=request.project, role=role, issuer=request.user)
    return _show_link(request, path, _("Send this link to one new {role}. It works once, for 7 days.", role=role.label))


@require_POST
@project_view(Role.LEAD, while_archived=always)
def withdraw_invitation(request: ProjectRequest, pk: int) -> HttpResponse:
    deleted, _by_model = request.project.links.filter(kind=Link.Kind.INVITATION, pk=pk).delete()
    if deleted:
        messages.success(request, _("The invitation is withdrawn."))
    else:
        messages.info(request, _("That invitation had been used or withdrawn already. Check below who has joined."))
    return redirect("members", request.project.name)


@require_POST
@project_view(Role.LEAD, while_archived=always)
def change_role(request: ProjectRequest, pk: int) -> HttpResponse:
    member = get_object_or_404(request.project.members, pk=pk)
    if member.role >= request.role:
        raise PermissionDenied
    form = RoleForm(request, member, request.POST)
    if not form.save():
        return _render_page(request, form)
    member.refresh_from_db()
    if member.removed:
        messages.info(request, _("{name} is removed. All their work stays.", name=member.user))
    else:
        messages.success(request, _("{name} is now a {role}.", name=member.user, role=Role(member.role).label))
    return redirect("members", request.project.name)


@require_POST
@project_view(Role.LEAD, while_archived=always)
def reset_password(request: ProjectRequest, pk: int) -> HttpResponse:
    member = get_object_or_404(request.project.members, pk=pk)
    user = member.user
    if member.removed:
        messages.info(request, _("{name} is removed. All their work stays.", name=user))
        return redirect("members", request.project.name)
    if not users.may_reset_password(request.user, user):
        messages.error(request, _("{name} has roles in projects that you do not lead, so ask an admin.", name=user))
        return redirect("members", request.project.name)
    # Otherwise an admin's unattended browser could get a password to confirm with.
    if user.is_superuser and not confirmation.is_confirmed(request):
        return confirmation.ask(request, then=reverse("members", args=[request.project.name]))
    path = one_time_links.issue(Link.Kind.PASSWORD, user=user, issuer=request.user)
    return _show_link(
        request, path, _("Send this link to {name}, to choose a password. It works once, for 2 days.", name=user)
    )


def _posted_role(request: ProjectRequest) -> Role:
    for role in MEMBER_ROLES:
        if request.POST.get("role") == role.name.lower():
            return role
    raise BadRequest


def _show_link(request: ProjectRequest, path: str, purpose: str) -> HttpResponse:
    """The page shows the link once, after the redirect."""
    request.session["issued_link"] = {"url": one_time_links.site_address(request) + path, "purpose": purpose}
    return redirect("members", request.project.name)
