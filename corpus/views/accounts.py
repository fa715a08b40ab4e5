"""Signing in, the pages behind one-time links, and a person's own password and tokens."""

from datetime import timedelta
from uuid import uuid4

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache

from corpus.accounts import links, throttle, tokens, users
from corpus.accounts.access import SignedInRequest, has_role
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Link, Project, Role, User
from corpus.web.account_forms import SignInForm
from corpus.web.params import whole_number

# A second click on Create account comes well within this time.
JUST_JOINED = timedelta(minutes=1)
TOKEN_FORMS_REMEMBERED = 20

_login_view = LoginView.as_view(
    form_class=SignInForm, template_name="accounts/login.html", extra_context={"has_admin": users.has_admin}
)


@login_not_required
def sign_in(request: HttpRequest) -> HttpResponseBase:
    name = request.POST.get("username", "")
    if request.method == "POST" and not throttle.admits(request, name):
        error = _("Too many wrong passwords. Wait ten minutes, or ask the lead of your project for a link.")
        context = {"error": error, "next": request.POST.get("next", ""), "has_admin": True}
        return render(request, "accounts/login.html", context, status=429)
    response = _login_view(request)
    if response.status_code == 302:
        throttle.remember(request, response, name)
    return response


@login_not_required
def open_link(request: HttpRequest, token: str) -> HttpResponse:
    """Only a POST uses a link up, because chat apps fetch the links that pass through them."""
    link = links.find(token)
    if link is None:
        return _sign_in_new_account(request) or render(request, "accounts/link_gone.html", status=410)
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
            if links.find(token) is None and (response := _sign_in_new_account(request)):
                return response
            error = refusal
        else:
            return _enter(request, user, link.project)
    return render(request, "accounts/link.html", {"link": link, "error": error}, status=400 if error else 200)


def _enter(request: HttpRequest, user: User, project: Project | None) -> HttpResponse:
    login(request, user)
    response = redirect(project or "home")
    throttle.remember(request, response, user.username)
    return response


def _sign_in_new_account(request: HttpRequest) -> HttpResponse | None:
    """Of a form that is sent twice, the browser heeds only the second reply, and by then the link is used."""
    form = SignInForm(request, {"username": request.POST.get("username"), "password": request.POST.get("password1")})
    name = request.POST.get("username", "")
    if not (name and throttle.admits(request, name) and form.is_valid()):
        return None
    user = form.get_user()
    if user.date_joined < timezone.now() - JUST_JOINED:
        return None
    return _enter(request, user, Project.objects.filter(members__user=user).first())


def _accept(request: HttpRequest, link: Link) -> User:
    if link.user:
        users.set_password(link.user, _new_password(request))
        return link.user
    if link.project and "join" in request.POST and isinstance(request.user, User):
        user = request.user
    else:
        name = request.POST.get("username", "")
        user = users.create_user(name, _new_password(request), admin=link.kind == Link.Kind.SETUP)
    if link.project and link.role:
        if has_role(user, link.project, Role(link.role)):
            raise Refusal(_("You are in this project already. The link still works for someone else."))
        users.set_role(link.project, user, Role(link.role))
    return user


def change_password(request: SignedInRequest) -> HttpResponse:
    error = None
    if request.method == "POST":
        try:
            if not request.user.check_password(request.POST.get("old_password", "")):
                raise Refusal(_("The current password is wrong."))
            users.set_password(request.user, _new_password(request))
        except Refusal as refusal:
            error = refusal
        else:
            update_session_auth_hash(request, request.user)
            messages.success(request, _("Your password is changed."))
            return redirect("home")
    return render(request, "accounts/password.html", {"error": error}, status=400 if error else 200)


@never_cache
def own_tokens(request: SignedInRequest) -> HttpResponse:
    context: dict[str, object] = {"tokens": request.user.tokens.order_by("-pk"), "form_id": uuid4().hex}
    if "revoke" in request.POST:
        request.user.tokens.filter(pk=whole_number(request.POST, "revoke")).delete()
        return redirect("tokens")
    if request.method == "POST":
        # A redirect would keep a reload from posting again, but the secret would have to be stored for it.
        form_id, used = request.POST.get("form_id", "")[:32], request.session.get("token_forms", [])
        if form_id and form_id in used:
            messages.info(
                request, _("That token was made already. If you did not copy it, revoke it and make another.")
            )
            return redirect("tokens")
        try:
            context["secret"] = tokens.issue(request.user, request.POST.get("name", ""))
        except Refusal as refusal:
            context["error"] = refusal
        else:
            request.session["token_forms"] = [*used, form_id][-TOKEN_FORMS_REMEMBERED:]
    return render(request, "accounts/tokens.html", context, status=400 if "error" in context else 200)


def _new_password(request: HttpRequest) -> str:
    if request.POST.get("password1") != request.POST.get("password2"):
        raise Refusal(_("The two passwords differ."))
    return request.POST.get("password1", "")
