from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"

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
