"""Personal tokens for the API."""

import secrets

from corpus.accounts.links import digest_of
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import User
from corpus.text.records import MAX_NAME, typed_text

MOST_TOKENS = 50


def issue(user: User, name: str) -> str:
    """The secret, which is not to be had again."""
    if not (name := typed_text(name, MAX_NAME)):
        raise Refusal(_("Say what the token is for."))
    if user.tokens.count() >= MOST_TOKENS:
        raise Refusal(_("A person can have {limit} tokens. Revoke one first.", limit=MOST_TOKENS))
    secret = f"cw_{secrets.token_urlsafe(32)}"
    user.tokens.create(name=name, digest=digest_of(secret))
    return secret


def owner_of(secret: str) -> User | None:
    return User.objects.filter(tokens__digest=digest_of(secret), is_active=True).first()
