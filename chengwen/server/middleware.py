import logging
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from corpus.base import disk

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"

logger = logging.getLogger(__name__)

Handler = Callable[[HttpRequest], HttpResponse]


def guard_pages(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        # htmx would follow the redirect and swap the sign-in page in for what the person has typed.
        if "HX-Request" in request.headers and response.get("Location", "").startswith(reverse("login")):
            response = HttpResponse(status=401)
        response["Content-Security-Policy"] = POLICY
        response.setdefault("Cache-Control", "private, no-cache")
        return response

    return handle


def behind_https(get_response: Handler) -> Handler:
    """CHENGWEN_URL says that a proxy speaks HTTPS for this server, so no header has to be trusted for that."""

    def handle(request: HttpRequest) -> HttpResponse:
        request.META["wsgi.url_scheme"] = "https"
        return get_response(request)

    return handle


class FullDisk(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not disk.is_full(error):
            return None
        logger.error("The disk is full.")
        return render(request, "507.html", {"message": disk.message()}, status=507)


def refuse_forgery(request: HttpRequest, reason: str = "") -> HttpResponse:
    origin = request.headers.get("Origin", "")
    return render(request, "403_csrf.html", {"origin": origin if reason.startswith("Origin") else ""}, status=403)
