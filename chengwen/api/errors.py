"""Turns the errors that DRF does not know into JSON responses."""

from typing import Any

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from rest_framework import views
from rest_framework.response import Response

from corpus.base import disk
from corpus.base.errors import Refusal
from corpus.base.i18n import _


def exception_handler(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, status=error.http_status)
    if isinstance(error, RequestDataTooBig | TooManyFieldsSent | TooManyFilesSent | RecursionError):
        return Response({"detail": _("The request is too large, or nested too deeply.")}, status=400)
    if disk.is_full(error):
        return Response({"detail": disk.message()}, status=507)
    return views.exception_handler(error, context)
