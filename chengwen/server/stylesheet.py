"""The stylesheets that every page needs, sent as one, so that splitting them by subject costs no requests."""

from functools import cache
from hashlib import sha256

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.cache import cache_control
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

# In the order of the cascade.
SUBJECTS = ["tokens", "page", "shell", "forms", "tables", "components", "sentences"]
YEAR_IN_SECONDS = 365 * 24 * 3600


@cache
def _joined() -> bytes:
    folder = settings.ASSETS / "static/chengwen/styles"
    return b"\n".join((folder / f"{subject}.css").read_bytes() for subject in SUBJECTS)


@cache
def address() -> str:
    """It changes with the styles, so a browser may keep them for good."""
    return reverse("stylesheet", query={"v": sha256(_joined()).hexdigest()[:10]})


@login_not_required
@require_safe
@gzip_page
@cache_control(public=True, max_age=YEAR_IN_SECONDS, immutable=True)
def stylesheet(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_joined(), content_type="text/css; charset=utf-8")
