"""Slows down the guessing of passwords, across all web processes."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from corpus.models import Attempt, User

MOST_ATTEMPTS = 10
WINDOW = timedelta(minutes=10)


def admits(name: str, address: str) -> bool:
    """Counts a try before it is made, so that tries sent together cannot all slip through."""
    Attempt.objects.filter(created_at__lt=timezone.now() - WINDOW).delete()
    own = Attempt.objects.create(name_digest=_digest(name), address=address)
    if _of(name).filter(address=address, pk__lt=own.pk).count() < MOST_ATTEMPTS:
        return True
    own.delete()
    return False


def forget(name: str) -> None:
    _of(name).delete()


def _of(name: str) -> QuerySet[Attempt]:
    return Attempt.objects.filter(name_digest=_digest(name))


def _digest(name: str) -> str:
    return salted_hmac(
        "attempt", User.normalize_username(name.strip()).upper().casefold(), algorithm="sha256"
    ).hexdigest()
