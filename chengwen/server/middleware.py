"""Middleware: security headers, HTTPS behind a proxy, signed-out htmx requests and a full disk."""

import logging
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from corpus.accounts.access import HtmxRequest
from corpus.base import disk

CONTENT_SECURITY_POLICY = (
    "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"
)

logger = logging.getLogger(__name__)

Handler = Callable[[HttpRequest], HttpResponse]


def security_headers(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
        response.setdefault("Cache-Control", "private, no-cache")
        return response

    return handle


def htmx_unauthorized(get_response: Handler) -> Callable[[HtmxRequest], HttpResponse]:
    """Answers 401 in place of a redirect to the sign-in page, which htmx would swap in for what the user has typed."""

    def handle(request: HtmxRequest) -> HttpResponse:
        response = get_response(request)
        if request.htmx and response.get("Location", "").startswith(reverse("login")):
            return HttpResponse(status=401)
        return response

    return handle


def assume_https(get_response: Handler) -> Handler:
    """CHENGWEN_URL says that a proxy speaks HTTPS for this server, so no header has to be trusted for that."""

    def handle(request: HttpRequest) -> HttpResponse:
        request.META["wsgi.url_scheme"] = "https"
        return get_response(request)

    return handle


class FullDiskMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not disk.is_full(error):
            return None
        logger.error("The disk is full.")
        return render(request, "507.html", {"message": disk.message()}, status=507)
