"""The page behind a one-time link, which makes an account, joins a project or sets a password."""

from datetime import timedelta

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from corpus.accounts import confirmation, one_time_links, throttle, users
from corpus.accounts.access import has_role
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Link, Project, Role, User
from corpus.web.account_forms import SignInForm, posted_new_password

# A second click on Create account comes well within this time.
SECOND_CLICK_WINDOW = timedelta(minutes=1)


@login_not_required
def open_link(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST consumes a link, because chat apps fetch the links that pass through them."""
    link = one_time_links.find(token)
    if link is None:
        if response := _sign_in_after_second_click(request):
            return response
        return render(request, "accounts/link_gone.html", status=410)
    if link.kind == Link.Kind.DEMO:
        login(request, link.user)
        return redirect("review", link.project.name) if link.project else redirect("home")
    if request.method != "POST":
        return render(request, "accounts/link.html", {"link": link})
    try:
        with transaction.atomic():
            one_time_links.consume(link)
            user = _apply_link(request, link)
    except Refusal as refusal:
        consumed_meanwhile = one_time_links.find(token) is None
        if consumed_meanwhile and (response := _sign_in_after_second_click(request)):
            return response
        return render(request, "accounts/link.html", {"link": link, "error": refusal}, status=400)
    response = _sign_in(request, user, link.project)
    if link.kind == Link.Kind.SETUP:  # the first admin goes on to connect a model
        confirmation.note_password_given(request)
    return response


def _apply_link(request: HttpRequest, link: Link) -> User:
    """Does what the link is for, and returns the user to sign in."""
    if link.user:
        users.set_password(link.user, posted_new_password(request.POST))
        return link.user
    if link.project and "join" in request.POST and isinstance(request.user, User):
        user = request.user
    else:
        name = request.POST.get("username", "")
        user = users.create_user(name, posted_new_password(request.POST), admin=link.kind == Link.Kind.SETUP)
    if link.project and link.role:
        if has_role(user, link.project, Role(link.role)):
            raise Refusal(_("You are in this project already. The link still works for someone else."))
        users.set_role(link.project, user, Role(link.role))
    return user


def _sign_in_after_second_click(request: HttpRequest) -> HttpResponse | None:
    """When a form is sent twice, the browser shows only the second reply, and by then the link is consumed.

    So the posted name and password sign in an account that has just been made."""
    name = request.POST.get("username", "")
    if not name or not throttle.allow_attempt(request, name):
        return None
    form = SignInForm(request, {"username": name, "password": request.POST.get("password1")})
    if not form.is_valid():
        return None
    user = form.get_user()
    if user.date_joined < timezone.now() - SECOND_CLICK_WINDOW:
        return None
    return _sign_in(request, user, Project.objects.filter(members__user=user).first())


def _sign_in(request: HttpRequest, user: User, project: Project | None) -> HttpResponse:
    login(request, user)
    response = redirect(project or "home")
    throttle.remember_browser(request, response, user.username)
    return response
