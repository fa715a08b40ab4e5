"""Switching between the sample accounts, with no password. Only a server that `chengwen demo` started offers it, and
only to someone who is signed in as one of them."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from chengwen.demo.accounts import ROLES_BY_USERNAME
from corpus.accounts import users
from corpus.accounts.access import projects_of, role_of
from corpus.base.i18n import _
from corpus.models import Role

FIRST_PAGES = {Role.REVIEWER: "review", Role.SENIOR: "adjudicate", Role.LEAD: "overview", Role.ADMIN: "export"}


def _may_switch(request: HttpRequest) -> bool:
    return settings.DEMO and hasattr(request, "user") and request.user.get_username() in ROLES_BY_USERNAME


def sample_roles(request: HttpRequest) -> dict[str, Any]:
    """A context processor."""
    return {"sample_roles": list(reversed(ROLES_BY_USERNAME.items()))} if _may_switch(request) else {}


@require_POST
def switch(request: HttpRequest) -> HttpResponse:
    """Opens the page where that role's work is."""
    username = request.POST.get("username", "")
    if not _may_switch(request) or username not in ROLES_BY_USERNAME:
        raise Http404
    user = users.find_user(username)
    project = projects_of(user).order_by("pk").first() if user else None
    role = role_of(user, project) if user and project else None
    if project is None or role is None:
        messages.error(request, _("{name} has been removed from the sample project.", name=username))
        return redirect("home")
    login(request, user)
    return redirect(FIRST_PAGES[role], project.name)
