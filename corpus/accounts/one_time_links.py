"""One-time links: the first admin, invitations and passwords, with no mail server."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port
from django.urls import reverse
from django.utils import timezone

from corpus.accounts.access import has_role
from corpus.accounts.users import has_admin, may_reset_password
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Link, Project, Role, User

LIFETIMES = {
    Link.Kind.SETUP: timedelta(days=1),
    Link.Kind.INVITATION: timedelta(days=7),
    Link.Kind.PASSWORD: timedelta(days=2),
    Link.Kind.DEMO: timedelta(days=1),
}
LOCAL_HOSTS = {"localhost", "127.0.0.1", "[::1]", "0.0.0.0"}
DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def issue(
    kind: Link.Kind,
    *,
    user: User | None = None,
    project: Project | None = None,
    role: Role | None = None,
    issuer: User | None = None,
) -> str:
    """Returns the path of a new link. Except for an invitation, it replaces the user's earlier link of that kind."""
    token = secrets.token_urlsafe(24)
    if kind != Link.Kind.INVITATION:
        Link.objects.filter(kind=kind, user=user).delete()
    expires_at = timezone.now() + LIFETIMES[kind]
    Link.objects.create(
        digest=digest_of(token), kind=kind, user=user, project=project, role=role, issuer=issuer, expires_at=expires_at
    )
    return reverse("link", args=[token])


def find(token: str) -> Link | None:
    """The link, if it is unused, has not expired, and its issuer still has the right to issue it."""
    link = Link.objects.filter(digest=digest_of(token), expires_at__gt=timezone.now()).first()
    if link is None or (link.kind == Link.Kind.SETUP and has_admin()):
        return None
    if link.kind == Link.Kind.DEMO and not settings.DEMO:
        return None
    if link.issuer and link.project and not has_role(link.issuer, link.project, Role.LEAD):
        return None
    if link.issuer and link.user and not may_reset_password(link.issuer, link.user):
        return None
    return link


def consume(link: Link) -> None:
    """Call it inside the transaction that acts on the link, so that only one of two concurrent requests succeeds."""
    deleted, _by_model = Link.objects.filter(pk=link.pk).delete()
    if not deleted:
        raise Refusal(_("This link has been used already."))


def site_address(request: HttpRequest | None = None) -> str:
    """The address at which colleagues reach this server, even if the request came to 127.0.0.1."""
    if settings.CHENGWEN_URL:
        return str(settings.CHENGWEN_URL)
    if request is None:
        return settings.ADDRESS_FILE.read_text("utf-8") if settings.ADDRESS_FILE.exists() else DEFAULT_ADDRESS
    host, _port = split_domain_port(request.get_host())
    if settings.NETWORK_ADDRESS and host in LOCAL_HOSTS:
        return str(settings.NETWORK_ADDRESS)
    return request.build_absolute_uri("/").rstrip("/")


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
