"""What the REST framework is set up with: who is asking, and how a refusal is worded."""

from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.response import Response

from corpus.accounts import tokens
from corpus.base import disk
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import User


class Bearer(TokenAuthentication):
    """Cookies count for nothing here, so another site cannot make a browser act in the API."""

    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if not (user := tokens.owner_of(key)):
            raise AuthenticationFailed(_("The token is unknown, or has been revoked."))
        return user, None


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class, name = Bearer, "token"

    def get_security_definition(self, _schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def refused(error: Exception) -> Response | None:
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, error.http_status)
    if isinstance(error, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent | RecursionError):
        return Response({"detail": _("The request is too large, or nested too deeply.")}, 400)
    return Response({"detail": disk.message()}, 507) if disk.is_full(error) else None
