"""The views that belong to no app: the health check, and the page for a failed CSRF check."""

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return HttpResponse("no database\n", content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """An untrusted origin is usually a proxy that CHENGWEN_URL does not name yet, so the page shows it."""
    origin = request.headers.get("Origin", "") if reason.startswith("Origin") else ""
    return render(request, "403_csrf.html", {"origin": origin}, status=403)
