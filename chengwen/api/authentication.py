"""Authentication by a personal token."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from corpus.accounts import tokens
from corpus.base.i18n import _
from corpus.models import User


class BearerAuthentication(TokenAuthentication):
    """The API ignores cookies, so another site cannot make a browser act in it."""

    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = tokens.owner_of(key)
        if user is None:
            raise AuthenticationFailed(_("The token is unknown, or has been revoked."))
        return user, None


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    """Describes the authentication in the OpenAPI schema. Defining the class registers it."""

    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, _schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
