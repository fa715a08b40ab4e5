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
from corpus.accounts.users import has_admin, may_reset
from corpus.base.errors import Refusal
from corpus.base.i18n import _
from corpus.models import Link, Project, Role, User

LIFETIMES = {
    Link.Kind.SETUP: timedelta(days=1),
    Link.Kind.INVITATION: timedelta(days=7),
    Link.Kind.PASSWORD: timedelta(days=2),
    Link.Kind.DEMO: timedelta(days=1),
}
OWN_MACHINE = {"localhost", "127.0.0.1", "[::1]", "0.0.0.0"}
DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def issue(
    kind: Link.Kind,
    *,
    user: User | None = None,
    project: Project | None = None,
    role: Role | None = None,
    issuer: User | None = None,
) -> str:
    """The path of a new link. It replaces any earlier one for the same purpose; invitations add up."""
    token = secrets.token_urlsafe(24)
    if kind != Link.Kind.INVITATION:
        Link.objects.filter(kind=kind, user=user).delete()
    expires_at = timezone.now() + LIFETIMES[kind]
    Link.objects.create(
        digest=digest_of(token), kind=kind, user=user, project=project, role=role, issuer=issuer, expires_at=expires_at
    )
    return reverse("link", args=[token])


def find(token: str) -> Link | None:
    """The link, if it is unused and whoever issued it still could."""
    link = Link.objects.filter(digest=digest_of(token), expires_at__gt=timezone.now()).first()
    if link is None or (link.kind == Link.Kind.SETUP and has_admin()):
        return None
    if link.issuer and link.project and not has_role(link.issuer, link.project, Role.LEAD):
        return None
    if link.issuer and link.user and not may_reset(link.issuer, link.user):
        return None
    return link


def use(link: Link) -> None:
    """Call inside the transaction that acts on the link: of two rivals, one gets it."""
    if not Link.objects.filter(pk=link.pk).delete()[0]:
        raise Refusal(_("This link has been used already."))


def site_address(request: HttpRequest | None = None) -> str:
    """Where colleagues reach this server, which is not 127.0.0.1 just because the lead sits at it."""
    if settings.CHENGWEN_URL:
        return str(settings.CHENGWEN_URL)
    if request is None:
        return settings.ADDRESS_FILE.read_text("utf-8") if settings.ADDRESS_FILE.exists() else DEFAULT_ADDRESS
    if settings.NETWORK_ADDRESS and split_domain_port(request.get_host())[0] in OWN_MACHINE:
        return str(settings.NETWORK_ADDRESS)
    return request.build_absolute_uri("/").rstrip("/")


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
