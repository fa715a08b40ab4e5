"""Signing in, and the pages behind one-time links."""

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from corpus import accounts, links
from corpus.access import SignedInRequest, has_role
from corpus.language import _
from corpus.models import Link, Role, User
from corpus.refusal import Refusal

sign_in = LoginView.as_view(template_name="accounts/login.html", extra_context={"has_admin": accounts.has_admin})


@login_not_required
def open_link(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST uses a link up, because chat apps fetch the links that pass through them."""
    link = links.find(token)
    if link is None:
        return render(request, "accounts/link_gone.html", status=410)
    if link.kind == Link.Kind.DEMO:
        login(request, link.user)
        return redirect("review", link.project.name) if link.project else redirect("home")
    error = None
    if request.method == "POST":
        try:
            with transaction.atomic():
                links.use(link)
                user = _accept(request, link)
        except Refusal as refusal:
            error = refusal
        else:
            login(request, user)
            return redirect(link.project or "home")
    return render(request, "accounts/link.html", {"link": link, "error": error}, status=400 if error else 200)


def _accept(request: HttpRequest, link: Link) -> User:
    if link.user:
        accounts.set_password(link.user, _new_password(request))
        return link.user
    if link.project and "join" in request.POST and isinstance(request.user, User):
        user = request.user
    else:
        name = request.POST.get("username", "")
        user = accounts.create_user(name, _new_password(request), admin=link.kind == Link.Kind.SETUP)
    if link.project and link.role:
        if has_role(user, link.project, Role(link.role)):
            raise Refusal(_("You are in this project already. The link still works for someone else."))
        accounts.set_role(link.project, user, Role(link.role))
    return user


def change_password(request: SignedInRequest) -> HttpResponse:
    error = None
    if request.method == "POST":
        try:
            if not request.user.check_password(request.POST.get("old_password", "")):
                raise Refusal(_("The current password is wrong."))
            accounts.set_password(request.user, _new_password(request))
        except Refusal as refusal:
            error = refusal
        else:
            update_session_auth_hash(request, request.user)
            messages.success(request, _("Your password is changed."))
            return redirect("home")
    return render(request, "accounts/password.html", {"error": error}, status=400 if error else 200)


def _new_password(request: HttpRequest) -> str:
    if request.POST.get("password1") != request.POST.get("password2"):
        raise Refusal(_("The two passwords differ."))
    return request.POST.get("password1", "")
