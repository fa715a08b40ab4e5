"""Personal tokens for the API."""

import secrets

from corpus.accounts.one_time_links import digest_of
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import User
from corpus.text.records import MAX_NAME, clean_form_text

MAX_TOKENS = 50


def issue(user: User, name: str) -> str:
    """Returns the new token's secret. Only its hash is stored, so it cannot be shown again."""
    name = clean_form_text(name, MAX_NAME)
    if not name:
        raise Refusal(_("Say what the token is for."))
    if user.tokens.count() >= MAX_TOKENS:
        raise Refusal(_("A person can have {limit} tokens. Revoke one first.", limit=MAX_TOKENS))
    secret = f"cw_{secrets.token_urlsafe(32)}"
    user.tokens.create(name=name, digest=digest_of(secret))
    return secret


def owner_of(secret: str) -> User | None:
    return User.objects.filter(tokens__digest=digest_of(secret), is_active=True).first()
