"""Slows down the guessing of passwords, across all web processes, without letting a guesser lock anyone out.

Tries are counted for a name and a source. A browser that has signed in under that name is a source of its own, by a
cookie. Any other is known by its address.
"""

import secrets
from datetime import timedelta
from ipaddress import ip_address

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac

from corpus.models import LoginAttempt, User

MOST_ATTEMPTS = 10
# From all addresses together, since a guesser may have many, or make them up where a proxy passes that on.
MOST_FROM_STRANGERS = 100
WINDOW = timedelta(minutes=10)
BROWSER = "browser "
REMEMBERED_FOR = timedelta(days=365)


def admits(request: HttpRequest, name: str) -> bool:
    """Counts a try before it is made, so that tries sent together cannot all slip through."""
    LoginAttempt.objects.filter(created_at__lt=timezone.now() - WINDOW).delete()
    source = _source(request, name)
    own = LoginAttempt.objects.create(name_digest=_digest(name), address=source)
    earlier = _of(name).filter(pk__lt=own.pk)
    strangers = 0 if source.startswith(BROWSER) else earlier.exclude(address__startswith=BROWSER).count()
    if earlier.filter(address=source).count() < MOST_ATTEMPTS and strangers < MOST_FROM_STRANGERS:
        return True
    own.delete()
    return False


def remember(request: HttpRequest, response: HttpResponseBase, name: str) -> None:
    """After signing in. Other sources' tries still count, or each sign-in would give a guesser ten more."""
    _of(name).filter(address=_source(request, name)).delete()
    response.set_signed_cookie(
        _cookie(name),
        secrets.token_hex(8),
        max_age=REMEMBERED_FOR,
        secure=settings.HTTPS,
        httponly=True,
        samesite="Lax",
    )


def forget(name: str) -> None:
    _of(name).delete()


def _source(request: HttpRequest, name: str) -> str:
    if browser := request.get_signed_cookie(_cookie(name), "", max_age=REMEMBERED_FOR):
        return BROWSER + browser
    peer = str(request.META.get("REMOTE_ADDR", ""))
    # A proxy adds the address that it was reached from at the end.
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    try:
        return str(ip_address(forwarded)) if settings.CHENGWEN_URL and ip_address(peer).is_private else peer
    except ValueError:
        return peer


def _cookie(name: str) -> str:
    return f"known_{_digest(name)[:16]}"


def _of(name: str) -> QuerySet[LoginAttempt]:
    return LoginAttempt.objects.filter(name_digest=_digest(name))


def _digest(name: str) -> str:
    return salted_hmac(
        "attempt", User.normalize_username(name.strip()).upper().casefold(), algorithm="sha256"
    ).hexdigest()
