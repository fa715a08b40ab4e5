"""Asking a signed-in user for their password again, before something that an unattended browser must not do."""

import time

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from corpus.accounts import throttle
from corpus.accounts.access import SignedInRequest
from corpus.base.errors import Refusal
from corpus.base.i18n import _

VALID_MINUTES = 15
SESSION_KEY = "password_confirmed_at"


class TooManyAttempts(Refusal):
    http_status = 429


def require_password(request: SignedInRequest, password: str) -> None:
    """Wrong passwords count together with those given when signing in."""
    name = request.user.username
    if not throttle.allow_attempt(request, name):
        raise TooManyAttempts(_("Too many wrong passwords. Wait ten minutes."))
    if not request.user.check_password(password):
        raise Refusal(_("The current password is wrong."))
    throttle.clear_own_attempts(request, name)


def confirm(request: SignedInRequest, password: str) -> None:
    require_password(request, password)
    request.session.cycle_key()  # a copy of the old cookie gains nothing
    note_password_given(request)


def note_password_given(request: HttpRequest) -> None:
    request.session[SESSION_KEY] = time.time()


def ask(request: SignedInRequest, then: str) -> HttpResponse:
    """Sends the user to give their password, and from there to the address `then`."""
    if request.method == "POST":
        messages.error(request, _("Nothing was saved. Give your password again, and then repeat that step."))
    return redirect(reverse("confirm-password", query={"next": then}))


def is_confirmed(request: SignedInRequest) -> bool:
    confirmed_at: float = request.session.get(SESSION_KEY, 0)
    return time.time() - confirmed_at < VALID_MINUTES * 60
